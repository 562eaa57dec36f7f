// highlight.js, whose class names Marp's themes colour, with each grammar
// fetched on first use.
import type { LanguageFn } from "highlight.js";
import hljs from "highlight.js/lib/core";

const beside = (name: string) => new URL(`languages/${name}`, import.meta.url).href;
let names: Promise<Record<string, string>> | undefined;
const registered = new Set<string>();

async function register(name: string, known: Record<string, string>): Promise<void> {
  if (registered.has(name)) return;
  registered.add(name);
  const grammar: LanguageFn = (await import(beside(`${name}.js`))).default;
  hljs.registerLanguage(name, grammar);
  // A grammar colours the languages inside it only if they are there, and the
  // result must not depend on what an earlier slide happened to load.
  for (const [, inner = ""] of String(grammar).matchAll(/subLanguage:("[^"]*"|\[[^\]]*\])/g)) {
    for (const alias of inner.match(/[\w-]+/g) ?? []) {
      if (known[alias]) await register(known[alias], known);
    }
  }
}

/** Gives the code as HTML, or undefined for a language that is not known. */
export async function highlight(code: string, alias: string): Promise<string | undefined> {
  names ??= fetch(beside("names.json")).then((response) => response.json());
  const known = await names;
  const language = known[alias.toLowerCase()];
  if (typeof language !== "string") return undefined;
  await register(language, known);
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
