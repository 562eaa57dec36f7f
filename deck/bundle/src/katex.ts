import katex from "katex";
import type { Formulas } from "./typeset";

/** Starts a run of formulas with no macros defined. */
export function begin(): Formulas {
  const macros = {};
  return (tex, displayMode) => {
    const options = { displayMode, macros, strict: false };
    try {
      return { html: katex.renderToString(tex, options) };
    } catch (error) {
      const message = error instanceof katex.ParseError ? error.rawMessage : String(error);
      return { html: katex.renderToString(tex, { ...options, throwOnError: false }), error: message };
    }
  };
}
