// The graph of a flow with nodes, and the changes that are made to it on the canvas.

import type { GraphEdge, GraphNode, Topology } from "../../api/types";
import { append, drop, put, type Edit } from "./splice";
import { entriesOf, get, isAbsent, itemsOf, keysOf, string, textOf, type Value } from "./tree";

export const isMachine = (root: Value) => Boolean(get(root, "states") ?? get(root, "initial"));

export const needsOf = (node?: Value) => itemsOf(get(node, "needs")).map(textOf);

/** A colon cannot be in a user's id, so this names the node that a compensation undoes. */
export const ownerOf = (id: string) => id.replace(/:undo$/, "");

/** The server gives no graph for a flow with faults, and a flow that is being drawn mostly has some. */
export function topologyOf(root: Value): Topology {
  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  const describe = (id: string, node?: Value): GraphNode => ({
    id,
    name: textOf(get(node, "name")),
    type: textOf(get(node, "type")),
    ref: textOf(get(node, "ref")),
    foreach: !isAbsent(get(node, "foreach")),
  });
  for (const { key, value: node } of entriesOf(get(root, "nodes"))) {
    const id = key.text;
    nodes.push(describe(id, node));
    for (const from of new Set(needsOf(node))) edges.push({ from, to: id, kind: "needs" });
    if (!isAbsent(get(node, "repeat"))) {
      edges.push({ from: id, to: textOf(get(node, "repeat", "from")) || id, kind: "repeat", label: "repeat" });
    }
    const undo = get(node, "compensate");
    if (!isAbsent(undo)) nodes.push({ ...describe(`${id}:undo`, undo), undoes: id });
  }
  return { nodes, edges };
}

/** An id like `wanted` that is not taken, and that an expression can name after a dot. */
export function freeID(wanted: string, taken: Set<string>): string {
  const stem = wanted.replace(/[^\p{L}\p{N}_]+/gu, "_").replace(/^(?=\p{N})/u, "_");
  let id = stem;
  for (let n = 2; taken.has(id); n++) id = `${stem}_${n}`;
  return id;
}

function comesAfter(root: Value, later: string, earlier: string): boolean {
  const ancestors = new Set([later]);
  for (const id of ancestors) for (const need of needsOf(get(root, "nodes", id))) ancestors.add(need);
  return ancestors.has(earlier);
}

export const connect =
  (from: string, to: string): Edit =>
  (source) => {
    const unknown = [from, to].find((id) => !get(source.root, "nodes", id));
    if (unknown !== undefined) {
      throw new Error(ownerOf(unknown) === unknown ? `There is no node “${unknown}”.` : "A compensation has no edges.");
    }
    if (needsOf(get(source.root, "nodes", to)).includes(from)) return [];
    if (comesAfter(source.root, from, to)) {
      throw new Error(`“${from}” comes after “${to}”, so this would make a cycle. For a loop, use Repeat.`);
    }
    return append(["nodes", to, "needs"], string(from))(source);
  };

export const disconnect =
  ({ from, to, kind }: GraphEdge): Edit =>
  (source) => {
    if (kind === "repeat") return drop(["nodes", from, "repeat"])(source);
    if (kind === "undo") return drop(["nodes", from, "compensate"])(source);
    const index = needsOf(get(source.root, "nodes", to)).indexOf(from);
    return index < 0 ? [] : drop(["nodes", to, "needs", index], 2)(source);
  };

export const addNode =
  (id: string, node: Value): Edit =>
  (source) => {
    if (get(source.root, "nodes", id)) throw new Error(`“${id}” is already taken.`);
    return put(["nodes", id], node)(source);
  };

/** Removes a node, and its name from the needs of others. */
export const removeNode =
  (id: string): Edit =>
  (source) => {
    if (ownerOf(id) !== id) return drop(["nodes", ownerOf(id), "compensate"])(source);
    const others = keysOf(get(source.root, "nodes")).filter((other) => other !== id);
    return [drop(["nodes", id]), ...others.map((to) => disconnect({ from: id, to, kind: "needs" }))].flatMap((edit) =>
      edit(source),
    );
  };
