import type { GraphEdge, GraphNode, Items, Status } from "../api/types";
import type { Layout, Shape } from "./layout";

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
  disconnect: (edge: GraphEdge) => void;
  remove: (node: string) => void;
}

export const isRemoveKey = (key: string) => key === "Delete" || key === "Backspace";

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

export const titleOf = (node: GraphNode) => node.name || node.id;
