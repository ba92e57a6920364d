import { BaseEdge, EdgeLabelRenderer, type Edge, type EdgeProps } from "@xyflow/react";
import type { GraphEdge } from "../api/types";
import { card, type Point, type Route } from "./layout";

export type LineEdge = Edge<{ edge: GraphEdge; route?: Route }, "line">;

/** A curve through the points that is vertical at each of them. */
function curve(start: Point, rest: Point[]): string {
  const segments = rest.map((to, i) => {
    const from = rest[i - 1] ?? start;
    const middle = (from.y + to.y) / 2;
    return `C${from.x},${middle} ${to.x},${middle} ${to.x},${to.y}`;
  });
  return `M${start.x},${start.y} ${segments.join(" ")}`;
}

function trace(source: Point, target: Point, loops: boolean, route?: Route): { path: string; label: Point } {
  if (loops) {
    const [x, y] = [source.x + card.width / 2, source.y - card.height / 2];
    return { path: `M${x},${y + 12} c40,10 40,-34 2,-24`, label: { x: x + 30, y: y - 30 } };
  }
  // An edge that goes back up leaves by the top and arrives at the bottom, clear of those that go down.
  const back = target.y < source.y - card.height;
  const aside = (end: Point, toward = end) => end.x + (toward.x < end.x ? -1 : 1) * card.width * 0.3;
  const start = back ? { x: aside(source, route?.through[0]), y: source.y - card.height } : source;
  const end = back ? { x: aside(target, route?.through.at(-1)), y: target.y + card.height } : target;
  // The one point of an edge between neighbouring layers would only put a kink in it.
  const through = route && (route.through.length > 1 || route.label.y > 0) ? route.through : [];
  return {
    path: curve(start, [...through, end]),
    label: route?.label ?? { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 },
  };
}

export function EdgeLine({ source, target, sourceX, sourceY, targetX, targetY, data, markerEnd }: EdgeProps<LineEdge>) {
  const { path, label } = trace({ x: sourceX, y: sourceY }, { x: targetX, y: targetY }, source === target, data?.route);
  return (
    <>
      <BaseEdge path={path} markerEnd={markerEnd} />
      {data?.edge.label && (
        <EdgeLabelRenderer>
          <span className="edge-label clip" title={data.edge.label} style={{ left: label.x, top: label.y }}>
            {data.edge.label}
          </span>
        </EdgeLabelRenderer>
      )}
    </>
  );
}
