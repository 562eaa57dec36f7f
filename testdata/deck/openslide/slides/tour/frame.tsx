import logo from "@assets/logo.svg";
import { useSlidePageNumber } from "@open-slide/core";
import type { ReactNode } from "react";

export function Frame({ title, children }: { title: string; children: ReactNode }) {
  const { current, total } = useSlidePageNumber();
  return (
    <div style={{ position: "relative", height: "100%", padding: 120, color: "var(--osd-text)", fontSize: "var(--osd-size-body)" }}>
      <h2 style={{ fontSize: 72, fontWeight: 700, marginBottom: 48 }}>{title}</h2>
      {children}
      <img src={logo} alt="" width={56} style={{ position: "absolute", left: 120, bottom: 48 }} />
      <span style={{ position: "absolute", right: 120, bottom: 56, fontSize: 24 }}>
        {current} / {total}
      </span>
    </div>
  );
}
