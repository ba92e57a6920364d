import { getViewportForBounds, Panel, useReactFlow, useStore, type Rect, type Viewport } from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import { IconButton } from "../ui/Button";
import { card, type Layout, type Point } from "./layout";

export const zoomRange = { minZoom: 0.02, maxZoom: 2 };

interface Props {
  layout: Layout;
  /** What to fit, where nodes are not as the layout has them. */
  bounds?: Rect;
  /** The corner of a node that should be in view. */
  focus?: Point;
  /** Leaves the view alone when the layout changes. */
  held?: boolean;
  children?: ReactNode;
}

/** Keeps the graph in view, and offers the zoom buttons. */
export function Camera({ layout, bounds, focus, held, children }: Props) {
  const flow = useReactFlow();
  const width = useStore((state) => state.width);
  const height = useStore((state) => state.height);
  const ready = useStore((state) => state.panZoom !== null && state.width > 0);
  const fitted = useRef<Viewport>(undefined);

  function fit() {
    const whole = bounds ?? { x: 0, y: 0, width: layout.width || card.width, height: layout.height || card.height };
    fitted.current = getViewportForBounds(whole, width, height, zoomRange.minZoom, 1, "36px");
    void flow.setViewport(fitted.current);
  }

  const refit = useEffectEvent(() => {
    if (ready && !held) fit();
  });
  useEffect(() => refit(), [layout, ready, held, width]);

  // Notices and problems come and go above and below. They leave alone a view that has moved since it was fitted.
  const refitUnmoved = useEffectEvent(() => {
    const { x, y, zoom } = flow.getViewport();
    if (x === fitted.current?.x && y === fitted.current.y && zoom === fitted.current.zoom) refit();
  });
  useEffect(() => refitUnmoved(), [height]);

  const reveal = useEffectEvent(() => {
    if (!ready || !focus) return;
    const { x, y, zoom } = flow.getViewport();
    const centre = { x: focus.x + card.width / 2, y: focus.y + card.height / 2 };
    const [left, top] = [centre.x * zoom + x, centre.y * zoom + y];
    const legible = 0.3;
    if (zoom < legible || left < 0 || left > width || top < 0 || top > height) {
      void flow.setCenter(centre.x, centre.y, { zoom: Math.max(zoom, 0.7) });
    }
  });
  useEffect(() => reveal(), [focus, ready]);

  return (
    <Panel position="bottom-left" className="camera">
      <IconButton icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
      <IconButton icon={Maximize} label="Fit to view" onClick={fit} />
      {children}
    </Panel>
  );
}
