/**
 * Makes a drag that strays between the lines, or into a margin, select up to the
 * nearest word. Left alone, the browser takes a point that is on no word for some
 * far place on the page.
 */
export function steadySelection(viewer: HTMLElement): void {
  let dragging = false;
  let pending: (() => void) | undefined;
  const flush = () => {
    pending?.();
    pending = undefined;
  };
  const steady = ({ type, target, clientX, clientY }: MouseEvent) => {
    const sheet = target instanceof Element && !target.matches(".sheet-words > span") && target.closest(".sheet");
    flush();
    if (!sheet) return;
    pending = () => {
      const selection = getSelection();
      const [word, box] = nearestWord(sheet, clientX, clientY) ?? [];
      if (!selection || !word?.firstChild || !box) return;
      const offset = clientX > box.left + box.width / 2 ? (word.textContent?.length ?? 0) : 0;
      if (type === "mousedown" || selection.rangeCount === 0) selection.collapse(word.firstChild, offset);
      else selection.extend(word.firstChild, offset);
    };
    // The browser moves the selection after this event, and paints after this callback.
    requestAnimationFrame(flush);
  };
  viewer.addEventListener("mousedown", (event) => {
    dragging = event.button === 0 && event.detail === 1 && !event.shiftKey;
    if (dragging) steady(event);
  });
  viewer.addEventListener("mousemove", (event) => dragging && event.buttons === 1 && steady(event));
  viewer.addEventListener("mouseup", flush);
}

function nearestWord(sheet: Element, x: number, y: number): [Element, DOMRect] | undefined {
  /** A word on the pointer's own line beats a nearer one on the next. */
  const acrossLines = 50;
  let [nearest, least] = [undefined as [Element, DOMRect] | undefined, Number.POSITIVE_INFINITY];
  for (const word of sheet.querySelectorAll(".sheet-words > span")) {
    const box = word.getBoundingClientRect();
    const distance = Math.max(box.left - x, x - box.right, 0) + acrossLines * Math.max(box.top - y, y - box.bottom, 0);
    if (distance < least) [nearest, least] = [[word, box], distance];
  }
  return nearest;
}
