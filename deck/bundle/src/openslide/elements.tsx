// The components that decks import besides steps.
import { Children, type CSSProperties, cloneElement, type HTMLAttributes, isValidElement, type ReactNode } from "react";

interface Styled {
  className?: string;
  style?: CSSProperties;
}

/** Marks what glides between pages in the viewer. Here it stands still. */
export function MorphElement({ id, children, className, style }: Styled & { id: string; children?: ReactNode }) {
  const [only] = Children.toArray(children);
  if (Children.count(children) !== 1 || !isValidElement<Styled>(only) || typeof only.type !== "string") {
    return (
      <div data-osd-morph={id} className={className} style={style}>
        {children}
      </div>
    );
  }
  const merged = {
    "data-osd-morph": id,
    className: `${only.props.className ?? ""} ${className ?? ""}`.trim() || undefined,
    style: { ...only.props.style, ...style },
  };
  return cloneElement(only, merged);
}

type PlaceholderProps = HTMLAttributes<HTMLDivElement> & { hint: string; width?: number; height?: number };

const column: CSSProperties = {
  display: "flex",
  flexDirection: "column",
  alignItems: "center",
  justifyContent: "center",
};

/** Holds the place of a picture that the writer has yet to supply. */
export function ImagePlaceholder({ hint, width, height, style, ...rest }: PlaceholderProps) {
  const box: CSSProperties = {
    ...column,
    position: "relative",
    width: width ?? "100%",
    height: height ?? "100%",
    gap: 14,
    padding: 24,
    overflow: "hidden",
    border: "1px dashed #78788259",
    borderRadius: 12,
    background: "#7878820a",
    color: "#5a5a64b3",
    fontFamily: "system-ui, sans-serif",
    textAlign: "center",
  };
  return (
    <div {...rest} role="img" aria-label={hint} data-slide-placeholder={hint} style={{ ...box, ...style }}>
      <div
        style={{
          flex: "none",
          width: 26,
          height: 22,
          margin: 5,
          border: "1.5px solid",
          borderRadius: 3,
          opacity: 0.55,
        }}
      />
      <div style={{ ...column, gap: 6, maxWidth: "85%", fontSize: 11 }}>
        <span style={{ fontWeight: 600, letterSpacing: "0.14em", opacity: 0.55 }}>IMAGE</span>
        <span style={{ fontSize: 16, fontWeight: 500, lineHeight: 1.4, color: "#3c3c46d9" }}>{hint}</span>
        {width && height ? (
          <span style={{ marginTop: 2, fontFamily: "monospace", opacity: 0.5 }}>{`${width} × ${height}`}</span>
        ) : null}
      </div>
    </div>
  );
}
