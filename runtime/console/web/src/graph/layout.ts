import type { GraphEdge, Topology } from "../api/types";

export const card = { width: 216, height: 58 };

export interface Point {
  x: number;
  y: number;
}

/** The points that an edge passes between its ends, and the place for its label. */
export interface Route {
  through: Point[];
  label: Point;
}

export interface Layout {
  /** The top left corner of each node. */
  corners: Map<string, Point>;
  /** In the order of the edges. The layout of a large graph has none. */
  routes: Route[];
  width: number;
  height: number;
}

/** All that a layout depends on. */
export interface Shape {
  ids: string[];
  edges: GraphEdge[];
}

/** Draws as edges what the graph says with members: compensation, and the way into a sub-process. */
export function shapeOf({ nodes, edges }: Topology): Shape {
  const ids = nodes.map((node) => node.id);
  const known = new Set(ids);
  const reached = new Set(edges.map((edge) => edge.to));
  const implied = nodes.flatMap(({ id, undoes, parent }): GraphEdge[] => {
    if (reached.has(id)) return [];
    if (undoes) return [{ from: undoes, to: id, kind: "undo", label: "undo" }];
    return parent ? [{ from: parent, to: id, kind: "inside", label: "inside" }] : [];
  });
  return { ids, edges: [...edges, ...implied].filter((edge) => known.has(edge.from) && known.has(edge.to)) };
}

/** Past this size, dagre and one element for each node and edge are too slow. */
export const isLarge = ({ ids, edges }: Shape) => ids.length > 120 || edges.length > 300;

/** The node whose card covers a point. */
export const nodeAt = (ids: string[], corners: Layout["corners"], { x, y }: Point) =>
  ids.findLast((id) => {
    const corner = corners.get(id);
    return corner && x >= corner.x && x <= corner.x + card.width && y >= corner.y && y <= corner.y + card.height;
  });
