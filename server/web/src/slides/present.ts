import { send } from "../api/client";
import { dialog } from "../ui/dialog";
import { element } from "../ui/dom";

/**
 * Presents a deck from a page on. Its scripts run in a frame with an origin of
 * its own and no network, so they reach neither the token nor the API.
 */
export async function present(deck: string, page: number): Promise<void> {
  const frame = element("iframe", { src: `/stage#${page}`, sandbox: "allow-scripts", title: "Presentation" });
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
  const opened = dialog("Presentation", "presentation", frame);
  const showing = new AbortController();
  const { signal } = showing;
  opened.addEventListener("close", () => showing.abort());
  addEventListener(
    "message",
    ({ source, data }) => source === frame.contentWindow && data === "close" && opened.close(),
    { signal },
  );
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || opened.close(), { signal });
  // Where the whole screen is refused, the whole window will do.
  frame.requestFullscreen().catch(() => {});
  try {
    const answer = await send("POST", "/api/deck/export", { deck, format: "html" }, signal, { Accept: "text/html" });
    const [html] = await Promise.all([answer.text(), loaded]);
    frame.contentWindow?.postMessage(html, "*");
    frame.focus();
  } catch (error) {
    opened.close();
    throw error;
  }
}
