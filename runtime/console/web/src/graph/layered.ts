import { card, type Layout, type Point, type Shape } from "./layout";

const cell = { width: card.width + 20, height: card.height + 20 };
const layerGap = 2 * cell.height;

/** Puts each node one layer below its lowest predecessor, next to the nodes that the same one released. */
function layersOf({ ids, edges }: Shape): string[][] {
  const vertices = new Map(ids.map((id) => [id, { id, unplaced: 0, placed: false, next: [] as string[] }]));
  for (const { from, to, kind } of edges) {
    const target = vertices.get(to);
    if (!target || kind === "repeat" || from === to) continue;
    target.unplaced++;
    vertices.get(from)?.next.push(to);
  }
  const layers: string[][] = [];
  const rest = vertices.values();
  let layer = [...vertices.values()].filter((vertex) => vertex.unplaced === 0);
  for (;;) {
    // Only a cycle leaves nodes with nothing to release them. It is entered at its first node.
    while (layer.length === 0) {
      const { value: vertex } = rest.next();
      if (!vertex) return layers;
      if (!vertex.placed) layer = [vertex];
    }
    for (const vertex of layer) vertex.placed = true;
    layers.push(layer.map((vertex) => vertex.id));
    layer = layer
      .flatMap((vertex) => vertex.next)
      .flatMap((id) => {
        const target = vertices.get(id);
        return target && --target.unplaced === 0 && !target.placed ? [target] : [];
      });
  }
}

/** Lays a graph out in linear time. A wide layer wraps into rows, so that the whole is about as wide as it is tall. */
export function layeredLayout(shape: Shape): Layout {
  const layers = layersOf(shape);
  const widest = layers.reduce((most, layer) => Math.max(most, layer.length), 1);
  const columns = Math.min(widest, Math.ceil(Math.sqrt(shape.ids.length * 0.6)));
  const corners = new Map<string, Point>();
  let top = 0;
  for (const layer of layers) {
    const left = ((columns - Math.min(columns, layer.length)) * cell.width) / 2;
    layer.forEach((id, i) => {
      corners.set(id, { x: left + (i % columns) * cell.width, y: top + Math.floor(i / columns) * cell.height });
    });
    top += Math.ceil(layer.length / columns) * cell.height + layerGap;
  }
  return { corners, routes: [], width: columns * cell.width, height: top - layerGap };
}
