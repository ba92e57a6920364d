import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import { card, type Layout, type Shape } from "./layout";

const labelWidth = (label = "") => Math.min(label.length * 6.5 + 12, 170);

/** Lays a small graph out from the top down, with few crossings and with edges that go around nodes. */
export function routedLayout({ ids, edges }: Shape): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  const size: GraphLabel = { nodesep: 28, ranksep: 48, edgesep: 24 };
  graph.setGraph(size);
  // Dagre keeps names in plain objects, where an id such as "constructor" would be taken already.
  const name = (id: string) => `node ${id}`;
  const boxes = ids.map((id) => {
    const box: NodeLabel = { ...card };
    graph.setNode(name(id), box);
    return [id, box] as const;
  });
  const lines = edges.map(({ from, to, label }, i) => {
    const line: EdgeLabel = label ? { width: labelWidth(label), height: 18, labelpos: "c" } : {};
    if (from !== to) graph.setEdge(name(from), name(to), line, String(i));
    return line;
  });
  if (ids.length) layout(graph);
  return {
    corners: new Map(boxes.map(([id, { x = 0, y = 0 }]) => [id, { x: x - card.width / 2, y: y - card.height / 2 }])),
    routes: lines.map(({ points = [], x = 0, y = 0 }) => ({ through: points.slice(1, -1), label: { x, y } })),
    width: size.width ?? 0,
    height: size.height ?? 0,
  };
}
