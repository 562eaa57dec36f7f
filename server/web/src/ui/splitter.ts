import { element } from "./dom";
import { recall, remember } from "./preferences";

interface Split {
  label: string;
  /** The CSS variable that holds the pane's share of its parent, in percent. */
  variable: string;
  edge: "left" | "right" | "bottom";
  initial: number;
  min: number;
  max: number;
}

/** Makes the handle between two panes, for the pointer and the arrow keys. */
export function splitter({ label, variable, edge, initial, min, max }: Split): HTMLElement {
  const handle = element("div", {
    class: `splitter splitter-${edge}`,
    role: "separator",
    tabindex: 0,
    "aria-label": label,
    "aria-orientation": edge === "bottom" ? "horizontal" : "vertical",
  });
  let share = initial;
  const set = (percent: number) => {
    share = Math.min(max, Math.max(min, percent));
    document.documentElement.style.setProperty(variable, `${share}%`);
    handle.setAttribute("aria-valuenow", share.toFixed(0));
    remember(variable, share);
  };
  set(recall(variable, initial));
  handle.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    const box = handle.parentElement?.getBoundingClientRect();
    if (!box || !handle.hasPointerCapture(pointerId)) return;
    const across = (clientX - box.left) / box.width;
    set(100 * { left: across, right: 1 - across, bottom: (box.bottom - clientY) / box.height }[edge]);
  });
  handle.addEventListener("dblclick", () => set(initial));
  handle.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: 2, ArrowUp: 2, ArrowRight: -2, ArrowDown: -2 }[key];
    if (step) set(share + (edge === "left" ? -step : step));
  });
  return handle;
}
