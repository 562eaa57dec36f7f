/** A word on the pointer's own line beats a nearer one on the next. */
const acrossLines = 50;

type Caret = [node: Node, offset: number];

/**
 * Makes a drag that starts or strays between the lines, or in a margin, select
 * to the nearest word. Left alone, the browser takes a point that is on no word
 * for some far place on the page.
 */
export function steadySelection(viewer: HTMLElement): void {
  let dragging = false;
  let [anchor, focus]: (Caret | undefined)[] = [];
  let due = false;
  const correct = () => {
    const selection = getSelection();
    const from = anchor ?? (selection?.anchorNode && ([selection.anchorNode, selection.anchorOffset] as Caret));
    const to = focus ?? (selection?.focusNode && ([selection.focusNode, selection.focusOffset] as Caret));
    if (due && from && to) selection?.setBaseAndExtent(...from, ...to);
    due = false;
  };
  viewer.addEventListener("mousedown", (event) => {
    dragging = event.button === 0 && event.detail === 1 && !event.shiftKey;
    anchor = dragging ? nearestEdge(event) : undefined;
  });
  viewer.addEventListener("mousemove", (event) => {
    if (!dragging || event.buttons !== 1) return;
    focus = nearestEdge(event);
    due = Boolean(anchor ?? focus);
    // The browser moves the selection after this event, and paints after this callback.
    requestAnimationFrame(correct);
  });
  viewer.addEventListener("mouseup", () => {
    dragging = false;
    correct();
  });
}

/** Gives the nearer end of the nearest word, for a pointer that is on a page and on no word. */
function nearestEdge({ target, clientX: x, clientY: y }: MouseEvent): Caret | undefined {
  if (!(target instanceof Element) || target.matches(".sheet-words > span")) return undefined;
  let nearest: Caret | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const word of target.closest(".sheet")?.querySelectorAll(".sheet-words > span") ?? []) {
    const { left, right, top, bottom } = word.getBoundingClientRect();
    const distance = Math.max(left - x, x - right, 0) + acrossLines * Math.max(top - y, y - bottom, 0);
    if (distance >= least || !(word.firstChild instanceof Text)) continue;
    [nearest, least] = [[word.firstChild, x > (left + right) / 2 ? word.firstChild.length : 0], distance];
  }
  return nearest;
}
