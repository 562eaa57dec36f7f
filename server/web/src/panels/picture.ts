import { call } from "../api/client";
import { Viewer } from "../pages/viewer";
import { dialog } from "../ui/dialog";
import { element } from "../ui/dom";

const imageTypes: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  svg: "image/svg+xml",
};

const extension = (path: string) => /\.([a-z]+)$/.exec(path.toLowerCase())?.[1] ?? "";

export function isPicture(path: string): boolean {
  return extension(path) === "pdf" || Object.hasOwn(imageTypes, extension(path));
}

/** Shows one of the project's images or PDFs. */
export async function showPicture(path: string): Promise<void> {
  const { pdf, blobs } = await call("editor/picture", { path });
  if (pdf) {
    const viewer = new Viewer();
    dialog(path, "wide picture", viewer.dom);
    return viewer.show(pdf);
  }
  // A data address has no origin, so an SVG's scripts get nowhere even if it is opened alone.
  const src = `data:${imageTypes[extension(path)]};base64,${blobs?.[0]?.data ?? ""}`;
  dialog(path, "wide picture", element("img", { src, alt: path }));
}
