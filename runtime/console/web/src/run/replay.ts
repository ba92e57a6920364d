import { own } from "../api/json";
import { statuses, type Graph, type HistoryEvent, type Run, type RunNode, type Status } from "../api/types";

export type Nodes = Map<string, RunNode>;

/** The status in a type such as "node.failed". Other types name what someone did. */
export function statusIn({ type }: HistoryEvent): Status | undefined {
  return statuses.find((status) => type.endsWith(`.${status}`));
}

function downstream({ edges }: Graph, start: string): Set<string> {
  const leaving = Map.groupBy(edges, (edge) => edge.from);
  const reached = new Set([start]);
  for (const id of reached) {
    for (const edge of leaving.get(id) ?? []) if (edge.kind !== "repeat") reached.add(edge.to);
  }
  return reached;
}

/** The nodes of a run as they stood after these events. */
export function replay(run: Run, graph: Graph, events: HistoryEvent[]): Nodes {
  const nodes: Nodes = new Map();
  const containers = new Set(graph.nodes.flatMap((node) => [node.parent, node.foreach ? node.id : undefined]));
  const items = new Map<string, Map<number, Status | undefined>>();
  const reset = (id: string) => {
    nodes.set(id, { status: "pending", attempts: 0 });
    items.delete(id);
  };
  for (const node of graph.nodes) if (!node.undoes) reset(node.id);

  for (const event of events) {
    const { node: id, type, time, item } = event;
    const status = statusIn(event);
    if (!id) continue;
    if (type === "node.rerun") (graph.form === "dag" ? downstream(graph, id) : [id]).forEach(reset);
    if (!status) continue;
    const before = nodes.get(id) ?? { status, attempts: 0 };
    const attempts = event.attempt ?? before.attempts;
    if (item !== undefined) {
      const known = items.get(id) ?? new Map<number, Status | undefined>();
      items.set(id, known.set(item, type.startsWith("node.") ? status : undefined));
      nodes.set(id, { ...before, status: "running" });
    } else if (type === "attempt.running") {
      nodes.set(id, { status: event.worker || containers.has(id) ? "running" : "waiting", attempts, started_at: time });
    } else if (type === "attempt.failed" || status === "queued") {
      nodes.set(id, { status: "queued", attempts, error: event.error });
    } else {
      nodes.set(id, { ...before, status, attempts, ended_at: time, output: event.output, error: errorOf(event) });
    }
  }

  for (const [id, known] of items) {
    const tally = Object.groupBy(known.values(), (status) => status ?? "running");
    const done = (tally.completed?.length ?? 0) + (tally.skipped?.length ?? 0);
    const total = own(run.nodes, id)?.items?.total ?? known.size;
    Object.assign(nodes.get(id) ?? {}, { items: { total, done, failed: tally.failed?.length ?? 0 } });
  }
  return nodes;
}

/** A failure that was retried since has its error as a detail. */
export const errorOf = (event: HistoryEvent) =>
  event.error ?? (event.type.endsWith(".failed") ? event.detail : undefined);
