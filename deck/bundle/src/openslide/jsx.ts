// The JSX runtime that decks are compiled against. It writes each element's
// source line on it, which is how a finding gets its place.
import type { ElementType, Key } from "react";
import { jsx, jsxs } from "react/jsx-runtime";

export { Fragment } from "react/jsx-runtime";

interface Source {
  fileName: string;
  lineNumber: number;
}

export function jsxDEV(
  type: ElementType,
  props: object,
  key: Key | undefined,
  fixedChildren: boolean,
  source?: Source,
) {
  const placed =
    typeof type === "string" && source ? { ...props, "data-line": `${source.fileName}:${source.lineNumber}` } : props;
  return (fixedChildren ? jsxs : jsx)(type, placed, key);
}
