import { recall, remember } from "./preferences";

export function applyTheme(theme = recall("theme", "system")): void {
  document.documentElement.dataset.theme = theme;
}

/** Goes between light and dark. Coming back to the system's choice follows the system again. */
export function switchTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const theme = document.documentElement.dataset.theme === opposite ? "system" : opposite;
  remember("theme", theme);
  applyTheme(theme);
}
