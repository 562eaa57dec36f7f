// The stage for slides that arrive as HTML: Markdown decks and Beamer's pictures.
import { fitAll } from "./fit";
import { container, type Stage } from "./stage";

export class MarkupStage implements Stage {
  readonly slides: Element[];
  private fragments: Element[] = [];

  constructor(
    html: string[],
    readonly width: number,
    readonly height: number,
  ) {
    // Parsed one by one, so that a tag left open spoils only its own slide.
    this.slides = html.map((slide) => {
      const holder = document.createElement("div");
      holder.innerHTML = slide;
      return holder.firstElementChild ?? holder;
    });
    container().replaceChildren(...this.slides);
  }

  get count(): number {
    return this.slides.length;
  }

  show(page: number, step: number): Element {
    const slide = this.slides[page];
    if (!slide) throw new RangeError(`there is no page ${page + 1}`);
    for (const other of this.slides) other.toggleAttribute("data-galley-away", other !== slide);
    this.fragments = [...slide.querySelectorAll("[data-marpit-fragment]")];
    for (const [i, fragment] of this.fragments.entries()) fragment.toggleAttribute("data-galley-pending", i >= step);
    fitAll(slide);
    return slide;
  }

  steps(): number {
    return this.fragments.length;
  }

  showAll(): void {
    for (let page = 0; page < this.count; page++) this.show(page, Infinity);
  }

  /** Runs the deck's own scripts in order, which innerHTML does not. */
  async runScripts(): Promise<void> {
    for (const inert of container().querySelectorAll("script")) {
      const script = document.createElement("script");
      for (const { name, value } of inert.attributes) script.setAttribute(name, value);
      const runs = /^(|module|text\/javascript)$/.test(script.type);
      // The name tells an error's line in the deck.
      script.textContent = inert.textContent + (runs ? `\n//# sourceURL=deck-line-${inert.dataset.line}` : "");
      script.async = false;
      const loaded = script.src && runs ? finished(script) : undefined;
      inert.replaceWith(script);
      await loaded;
    }
    document.dispatchEvent(new Event("DOMContentLoaded", { bubbles: true }));
    window.dispatchEvent(new Event("load"));
  }
}

/** Resolves once an element's resource has arrived or failed. */
export function finished(target: EventTarget, success = "load"): Promise<unknown> {
  return new Promise((resolve) => {
    target.addEventListener(success, resolve, { once: true });
    target.addEventListener("error", resolve, { once: true, capture: true });
  });
}
