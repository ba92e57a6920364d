import { useRef, useState, type CSSProperties, type ReactNode } from "react";

const [least, keyStep] = [300, 40];

/** The panel beside the canvas. Its left edge is dragged, and the forms and the text each keep their own width. */
export function Side({ panel, children }: { panel: string; children: ReactNode }) {
  const frame = useRef<HTMLElement>(null);
  const [widths, setWidths] = useState<Record<string, number>>({});
  const width = widths[panel];

  function resize(to: (box: DOMRect) => number) {
    const box = frame.current?.getBoundingClientRect();
    if (box) setWidths({ ...widths, [panel]: Math.max(least, Math.round(to(box))) });
  }

  const style = (width ? { "--width": `${width}px` } : {}) as CSSProperties;
  return (
    <aside ref={frame} className="side" data-panel={panel} style={style} aria-label="Editor">
      <div
        className="grip"
        role="separator"
        tabIndex={0}
        aria-label="Width of the editor"
        aria-orientation="vertical"
        aria-valuenow={width}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          if (currentTarget.hasPointerCapture(pointerId)) resize((box) => box.right - clientX);
        }}
        onKeyDown={({ key }) => {
          if (key === "ArrowLeft") resize((box) => box.width + keyStep);
          if (key === "ArrowRight") resize((box) => box.width - keyStep);
        }}
      />
      {children}
    </aside>
  );
}
