// Where the nodes of the canvas are in the text.

import type { Topology } from "../api/types";
import type { Editor } from "./editor";
import { ownerOf } from "./source/nodes";
import { entriesOf, get, spanOf, type Value } from "./source/tree";

export interface Places {
  positionOf: (id: string) => number | undefined;
  nodeAt: (line: number, position: number) => string | undefined;
}

/** Places in a flow with nodes, from its tree. */
export function writtenPlaces(root: Value): Places {
  const spans = entriesOf(get(root, "nodes")).map(({ key, value }) => ({
    id: key.text,
    from: spanOf(key).from,
    to: spanOf(value).to,
  }));
  return {
    positionOf: (wanted) => spans.find(({ id }) => id === ownerOf(wanted))?.from,
    nodeAt: (_, position) => spans.find(({ from, to }) => from <= position && position <= to)?.id,
  };
}

/** Places in any flow, from the lines that the server gives. */
export function compiledPlaces(editor: Editor, { nodes }: Topology): Places {
  return {
    positionOf(wanted) {
      const line = nodes.find(({ id }) => id === wanted)?.line;
      return line ? editor.positionOf({ line, column: 1 }) : undefined;
    },
    nodeAt: (line) => nodes.find((node) => node.line === line)?.id,
  };
}
