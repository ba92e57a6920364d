import type { GraphNode, Items, Status } from "../api/types";
import type { Layout, Point, Shape } from "./layout";

/** What is shown on a node beyond its definition. */
export interface Mark {
  status?: Status;
  note?: string;
  items?: Items;
  fault?: string;
}

/** What the designer does when the graph is changed by hand. */
export interface Editing {
  /** Returns the id of the new node. */
  add: (paletteEntry: string) => string | undefined;
  connect: (from: string, to: string) => void;
  remove: (nodes: string[], edges: { from: string; to: string; kind: string }[]) => void;
}

export const paletteDragType = "application/x-braid-node";

export interface ViewProps {
  nodes: GraphNode[];
  shape: Shape;
  layout: Layout;
  marks: Map<string, Mark>;
  selected: string;
  onSelect: (id: string) => void;
  editing?: Editing;
}

export type Pins = Map<string, Point>;

export const titleOf = (node: GraphNode) => node.name || node.id;
