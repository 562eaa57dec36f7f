import { type DesignSystem, ImagePlaceholder, MorphElement, type Page, Step, Steps, useIsActivePage } from "@open-slide/core";
import { useEffect, useState } from "react";
import coast from "./assets/coast.svg";
import { Frame } from "./frame";
import "./tour.css";

export const meta = { title: "Tides" };
export const notes = ["Welcome everyone.", undefined, "Point at the buoy."];
export const design: DesignSystem = {
  palette: { bg: "#f6f3ea", text: "#14222e", accent: "#14557b" },
  fonts: { display: "Georgia, serif", body: "sans-serif" },
  typeScale: { hero: 180, body: 40 },
  radius: 24,
};

const buoy = new URL("./assets/buoy.svg", import.meta.url).href;

const Cover: Page = () => (
  <div style={{ height: "100%", display: "grid", placeContent: "center", background: "var(--osd-accent)", color: "#fff" }}>
    <h1 style={{ fontFamily: "var(--osd-font-display)", fontSize: "var(--osd-size-hero)", animation: "tour-rise 0.8s both" }}>Tides</h1>
    <p style={{ fontSize: 44 }}>A tour in Geist, with 1,234 figures</p>
  </div>
);

const Reasons: Page = () => (
  <Frame title="Why the sea moves">
    <Steps>
      <p>Always shown</p>
      <Step>The Moon pulls</Step>
      <Step>
        The Sun pulls less
        <Steps>
          <Step>by about half</Step>
        </Steps>
      </Step>
    </Steps>
    <Steps>
      <Step>The Earth turns</Step>
      <div>
        <Step>Not a direct child, so no step</Step>
      </div>
    </Steps>
  </Frame>
);

function Pictures() {
  return (
    <Frame title="Pictures">
      <div style={{ display: "flex", gap: 48, marginBottom: 48 }}>
        <img src={coast} alt="A coast" width={640} style={{ borderRadius: "var(--osd-radius)" }} />
        <MorphElement id="buoy" style={{ width: 360 }}>
          <img src={buoy} alt="A buoy" />
        </MorphElement>
        <ImagePlaceholder hint="The harbour at noon" width={560} height={360} />
      </div>
      <div className="tour-tiles" />
    </Frame>
  );
}

const Gauge: Page = () => {
  const active = useIsActivePage();
  const [level, setLevel] = useState(0);
  useEffect(() => {
    if (!active || level >= 420) return;
    const timer = setTimeout(() => setLevel(level + 42), 60);
    return () => clearTimeout(timer);
  }, [active, level]);
  return (
    <Frame title="The reset, and a count">
      <ul>
        <li>No bullet, no margin</li>
      </ul>
      <code>level = {level} cm</code>
      <hr />
      <button type="button">A bare button</button>
      <div style={{ width: level * 3, height: 60, borderWidth: 4, background: "var(--osd-accent)", transition: "width 0.3s" }} />
    </Frame>
  );
};

export default [Cover, Reasons, Pictures, Gauge] satisfies Page[];
