import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import type { Buffer } from "../text/buffer";

/** An annotation's place in the text, and what to show there. */
export interface NoteMark {
  from: number;
  to: number;
  pin: HTMLElement;
  card?: HTMLElement;
}

/** Shows an element that outlives its widget, so that a reply being typed survives scrolling. */
class Held extends WidgetType {
  constructor(private readonly dom: HTMLElement) {
    super();
  }
  override eq(other: Held): boolean {
    return other.dom === this.dom;
  }
  toDOM(): HTMLElement {
    return this.dom;
  }
}

const setMarks = StateEffect.define<DecorationSet>();

/** Shows annotations in the text: the passage, its pin, and its card under it. */
export const noteMarks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((effect) => effect.is(setMarks))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function showMarks(buffer: Buffer, marks: NoteMark[]): void {
  const { doc } = buffer.state;
  const ranges = marks.flatMap(({ from, to, pin, card }) => [
    ...(to > from ? [Decoration.mark({ class: "noted" }).range(from, to)] : []),
    Decoration.widget({ widget: new Held(pin), side: 1 }).range(to),
    ...(card ? [Decoration.widget({ widget: new Held(card), block: true, side: 2 }).range(doc.lineAt(to).to)] : []),
  ]);
  buffer.dispatch({ effects: setMarks.of(Decoration.set(ranges, true)) });
}
