import { hasEnded, type HistoryEvent, type Status } from "../api/types";
import { sum } from "../lib/format";
import { instant } from "../lib/time";
import { attemptsIn } from "./attempts";
import type { Nodes } from "./replay";

export interface Span {
  from: number;
  to: number;
}

/** One node's row in the timeline. */
export interface Lane {
  id: string;
  status: Status;
  /** From when the node was ready until its last attempt began. */
  queue: Span;
  /** The last attempt, and those that failed before it. */
  work: (Span & { status: Status })[];
  waited: number;
  ran: number;
}

/** The lanes of the nodes that have begun, in that order. Whatever is still open lasts until `now`. */
export function lanesOf(nodes: Nodes, events: HistoryEvent[], now: number): Lane[] {
  const attempts = Map.groupBy(attemptsIn(events), (attempt) => attempt.began.node);
  const lanes = [...nodes].flatMap(([id, { status, queued_at, started_at, ended_at }]): Lane[] => {
    if (!queued_at) return [];
    const end = ended_at && hasEnded(status) ? instant(ended_at) : now;
    // During a backoff, the start is that of the attempt that failed.
    const start = started_at && status !== "queued" && status !== "pending" ? instant(started_at) : undefined;
    const queue = { from: instant(queued_at), to: start ?? end };
    const failures = (attempts.get(id) ?? [])
      .flatMap(({ status, began, ended }) =>
        status === "failed" && ended && began.item === undefined
          ? [{ status, from: instant(began.time), to: instant(ended.time) }]
          : [],
      )
      .filter((span) => span.from < queue.to);
    const work = start === undefined ? failures : [...failures, { status, from: start, to: end }];
    const waited = length(queue) - sum(failures.filter((span) => span.from >= queue.from).map(length));
    return [{ id, status, queue, work, waited, ran: sum(work.map(length)) }];
  });
  return lanes.sort((a, b) => a.queue.from - b.queue.from);
}

const length = ({ from, to }: Span) => Math.max(to - from, 0);
