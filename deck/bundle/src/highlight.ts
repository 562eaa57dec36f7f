// highlight.js, whose class names Marp's themes colour, with each grammar
// fetched on first use.
import type { LanguageFn } from "highlight.js";
import hljs from "highlight.js/lib/core";

interface Index {
  /** Each language by all the names that it goes by. */
  names: Record<string, string>;
  /** The languages that may stand inside each. */
  inner: Record<string, string[]>;
}

const beside = (name: string) => new URL(`languages/${name}`, import.meta.url).href;
let loading: Promise<Index> | undefined;

/** Gives the code as HTML, or undefined for a language that is not known. */
export async function highlight(code: string, alias: string): Promise<string | undefined> {
  loading ??= fetch(beside("index.json")).then((response) => response.json());
  const { names, inner } = await loading;
  const language = names[alias.toLowerCase()];
  if (typeof language !== "string") return undefined;

  // A grammar colours the languages inside it only if they are there, and the
  // result must not depend on what an earlier slide happened to load.
  const needed = new Set([language]);
  for (const name of needed) for (const other of inner[name] ?? []) needed.add(other);
  const missing = [...needed].filter((name) => !hljs.listLanguages().includes(name));
  await Promise.all(
    missing.map(async (name) => {
      const grammar: LanguageFn = (await import(beside(`${name}.js`))).default;
      hljs.registerLanguage(name, grammar);
    }),
  );
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
