import { call } from "../api/client";
import type { Desk } from "../desk";
import type { Signal } from "../ui/signal";
import { debounce } from "../ui/timing";

const restMs = 250;
/** The most that read_editor_context passes on. */
const maxCharacters = 12_000;

/** What is typeset beside the editor. */
export interface OnShow {
  document?: string;
  pdfPage?: number;
  slide?: number;
}

/** Keeps the server told of what the writer is looking at, for agents to ask. */
export function reportContext(desk: Desk, onShow: () => OnShow, viewMoved: Signal): void {
  const report = debounce(restMs, () => {
    if (document.hidden) return;
    const { doc, selection } = desk.editor.view.state;
    const { from, to, empty } = selection.main;
    const characters = [...doc.sliceString(from, to)];
    const place = desk.buffer && {
      file: desk.buffer.path,
      fromLine: doc.lineAt(from).number,
      // A selection of whole lines ends at the start of the next, which is no part of it.
      toLine: doc.lineAt(empty ? to : to - 1).number,
      selection: characters.slice(0, maxCharacters).join(""),
      omittedCharacters: Math.max(0, characters.length - maxCharacters),
      unsaved: desk.buffer.dirty,
    };
    // The next move reports again, so a failure needs no remedy.
    call("editor/report", { ...place, ...onShow() }).catch(() => {});
  });
  for (const signal of [desk.moved, desk.opened, desk.events.resync, viewMoved]) signal.on(report);
  desk.buffers.stored.on(report);
  addEventListener("focus", report);
}
