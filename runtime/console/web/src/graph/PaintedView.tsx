import { Panel, ReactFlow, useReactFlow, useStore, useViewport } from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useRef, useState, type MouseEvent } from "react";
import { plural } from "../lib/format";
import { useTheme } from "../lib/theme";
import { useDebounced } from "../lib/useDebounced";
import { Camera, zoomRange } from "./Camera";
import { nodeAt } from "./layout";
import type { ViewProps } from "./model";
import { begin, paintEdges, paintNodes, readColours, type Colours, type Frame } from "./paint";

/** A large graph. React Flow only pans and zooms; nodes and edges are painted on two canvases. */
export function PaintedView(view: ViewProps) {
  const { nodes, shape, layout, selected, onSelect } = view;
  const flow = useReactFlow();

  function pick(event: MouseEvent) {
    const point = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    onSelect(nodeAt(shape.ids, layout.corners, point) ?? "");
  }

  const options = useMemo(() => shape.ids.map((id) => <option key={id} value={id} />), [shape]);
  const [searching, setSearching] = useState(false);
  return (
    <ReactFlow {...zoomRange} onPaneClick={pick}>
      <Canvases view={view} />
      <Camera layout={layout} focus={layout.corners.get(selected)} />
      <Panel position="top-left">
        <input
          type="search"
          list="node-ids"
          aria-label="Find a node"
          placeholder={`Find among ${plural(nodes.length, "node")}`}
          onFocus={() => setSearching(true)}
          onChange={({ target }) => {
            if (layout.corners.has(target.value)) onSelect(target.value);
          }}
        />
        <datalist id="node-ids">{searching && options}</datalist>
      </Panel>
    </ReactFlow>
  );
}

function Canvases({ view }: { view: ViewProps }) {
  const { x, y, zoom } = useViewport();
  const width = useStore((state) => state.width);
  const height = useStore((state) => state.height);
  const frame = useMemo(() => ({ x, y, zoom, width, height }), [x, y, zoom, width, height]);
  const theme = useTheme();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [colours, setColours] = useState<Colours>();

  useEffect(() => {
    if (canvas.current) setColours(readColours(canvas.current));
  }, [theme]);

  useLayoutEffect(() => {
    if (!canvas.current || !colours || !frame.width) return;
    paintNodes(begin(canvas.current, frame), view, frame, colours);
    canvas.current.dataset.painted = String(view.nodes.length);
  }, [view, frame, colours]);

  return (
    <>
      {colours && <Edges view={view} frame={frame} colour={colours.edge} />}
      <canvas
        ref={canvas}
        className="painted"
        role="img"
        aria-label={`A graph of ${plural(view.nodes.length, "node")}`}
      />
    </>
  );
}

/** Edges are most of the cost, so they move as a picture and are painted again once the view rests. */
function Edges({ view: { shape, layout }, frame, colour }: { view: ViewProps; frame: Frame; colour: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const rested = useDebounced(frame, 200);

  useLayoutEffect(() => {
    if (!canvas.current || !rested.width) return;
    const context = begin(canvas.current, rested);
    context.strokeStyle = colour;
    context.globalAlpha = Math.max(0.1, Math.min(1, 400 / shape.edges.length));
    paintEdges(context, shape.edges, layout, rested.zoom);
  }, [shape, layout, rested, colour]);

  const scale = frame.zoom / rested.zoom;
  const transform = `translate(${frame.x - rested.x * scale}px, ${frame.y - rested.y * scale}px) scale(${scale})`;
  return <canvas ref={canvas} className="painted" style={{ transform }} aria-hidden />;
}
