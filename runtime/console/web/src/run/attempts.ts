import type { HistoryEvent, Status } from "../api/types";
import { statusIn } from "./replay";

/** One try at a node, or at one of its items. */
export interface Attempt {
  id: string;
  status: Status;
  began: HistoryEvent;
  ended?: HistoryEvent;
}

/** Pairs the start of each attempt with its end. */
export function attemptsIn(events: HistoryEvent[]): Attempt[] {
  const attempts = new Map<string, Attempt>();
  for (const event of events) {
    const status = statusIn(event);
    if (!event.key || !status || status === "queued") continue;
    const id = `${event.key} ${event.attempt ?? 0}`;
    const known = attempts.get(id);
    if (event.type === "attempt.running")
      attempts.set(id, { id, status: event.worker ? "running" : "waiting", began: event });
    else if (!known?.ended) attempts.set(id, { id, status, began: known?.began ?? event, ended: event });
  }
  return [...attempts.values()];
}
