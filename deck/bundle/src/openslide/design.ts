// A deck's `design` export, which pages read as --osd-* variables.

export interface Design {
  palette: { bg: string; text: string; accent: string };
  fonts: { display: string; body: string };
  typeScale: { hero: number; body: number };
  radius: number;
}

export const CANVAS_WIDTH = 1920;
export const CANVAS_HEIGHT = 1080;

export const defaultDesign: Design = {
  palette: { bg: "#f7f5f0", text: "#1a1814", accent: "#6d4cff" },
  fonts: {
    display: 'Georgia, "Times New Roman", serif',
    body: '-apple-system, BlinkMacSystemFont, "Inter", system-ui, sans-serif',
  },
  typeScale: { hero: 168, body: 36 },
  radius: 12,
};

export function designToCssVars({ palette, fonts, typeScale, radius }: Design): Record<string, string> {
  const values = {
    bg: palette.bg,
    text: palette.text,
    accent: palette.accent,
    "font-display": fonts.display,
    "font-body": fonts.body,
    "size-hero": `${typeScale.hero}px`,
    "size-body": `${typeScale.body}px`,
    radius: `${radius}px`,
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`--osd-${name}`, value]));
}

export function cssVarsToString(variables: Record<string, string>): string {
  return Object.keys(variables)
    .map((name) => `  ${name}: ${variables[name]};`)
    .join("\n");
}
