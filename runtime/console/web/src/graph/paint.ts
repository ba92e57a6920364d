import type { Viewport } from "@xyflow/react";
import { statuses, type GraphEdge, type Status } from "../api/types";
import { sentence } from "../lib/format";
import { describeItems } from "../ui/Progress";
import { card, type Layout } from "./layout";
import { titleOf, type ViewProps } from "./model";

export interface Frame extends Viewport {
  width: number;
  height: number;
}

const colourNames = [...statuses, "surface", "text", "text-muted", "border-strong", "edge", "accent"] as const;
export type Colours = Record<(typeof colourNames)[number], string>;

/** Resolves the theme's variables, which a canvas cannot read. */
export function readColours(probe: HTMLElement): Colours {
  const entries = colourNames.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  return Object.fromEntries(entries) as Colours;
}

/** Clears a canvas and gives it the graph's coordinates. */
export function begin(canvas: HTMLCanvasElement, { x, y, zoom, width, height }: Frame) {
  const scale = devicePixelRatio;
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  if (canvas.width === size.width && canvas.height === size.height) context.reset();
  else Object.assign(canvas, size);
  context.setTransform(zoom * scale, 0, 0, zoom * scale, x * scale, y * scale);
  return context;
}

export function paintEdges(context: CanvasRenderingContext2D, edges: GraphEdge[], layout: Layout, zoom: number) {
  // One path for them all would have to be filled as a whole, which is many times slower than hairlines.
  context.lineWidth = 1 / (zoom * devicePixelRatio);
  for (const edge of edges) {
    const [from, to] = [layout.corners.get(edge.from), layout.corners.get(edge.to)];
    if (!from || !to) continue;
    context.beginPath();
    context.moveTo(from.x + card.width / 2, from.y + card.height);
    context.lineTo(to.x + card.width / 2, to.y);
    context.stroke();
  }
}

const clip = (text: string) => (text.length > 26 ? `${text.slice(0, 12)}…${text.slice(-13)}` : text);

/** Paints the nodes that are in view: as blocks from afar, and with their text from near. */
export function paintNodes(context: CanvasRenderingContext2D, view: ViewProps, frame: Frame, colours: Colours) {
  const { zoom } = frame;
  const [left, top] = [-frame.x / zoom - card.width, -frame.y / zoom - card.height];
  const [right, bottom] = [(frame.width - frame.x) / zoom, (frame.height - frame.y) / zoom];
  const near = zoom >= 0.4;
  context.font = `500 13px ${getComputedStyle(context.canvas).fontFamily}`;
  context.strokeStyle = colours.accent;
  const touching = view.selected
    ? view.shape.edges.filter(({ from, to }) => from === view.selected || to === view.selected)
    : [];
  paintEdges(context, touching, view.layout, zoom);

  for (const node of view.nodes) {
    const corner = view.layout.corners.get(node.id);
    if (!corner || corner.x < left || corner.x > right || corner.y < top || corner.y > bottom) continue;
    const { x, y } = corner;
    const mark = view.marks.get(node.id) ?? {};
    const status: Status = mark.fault ? "failed" : (mark.status ?? "pending");
    context.fillStyle = colours[status === "pending" ? "border-strong" : status === "queued" ? "edge" : status];
    // From afar, a failure also differs in size.
    const swell = !near && status === "failed" ? 3 / zoom : 0;
    context.fillRect(x - swell, y - swell, card.width + 2 * swell, card.height + 2 * swell);
    if (!near) continue;
    context.fillStyle = colours.surface;
    context.fillRect(x + 5, y + 1, card.width - 6, card.height - 2);
    context.fillStyle = colours.text;
    context.fillText(clip(titleOf(node)), x + 16, y + 25, card.width - 24);
    context.fillStyle = colours["text-muted"];
    const facts = [mark.status && sentence(mark.status), mark.items && describeItems(mark.items), mark.fault];
    context.fillText(clip(facts.filter(Boolean).join(" · ") || node.type), x + 16, y + 43, card.width - 24);
  }

  const corner = view.layout.corners.get(view.selected);
  context.lineWidth = 3 / zoom;
  if (corner) context.strokeRect(corner.x, corner.y, card.width, card.height);
}
