import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { get, path } from "../api/http";
import { hasEnded, isOver, type Explanation, type HistoryEvent, type Run } from "../api/types";
import { second } from "../lib/time";

export const historyPage = 1000;

/** A failed run is still read now and then, since someone else may repair it. */
export const useRun = (id: string) =>
  useQuery({
    queryKey: ["run", id],
    queryFn: () => get<Run>(path`/runs/${id}`),
    refetchInterval: ({ state: { data } }) =>
      data !== undefined && !isOver(data.status) && (data.status === "failed" ? 5 * second : second),
  });

export const useExplanation = (run: Run) =>
  useQuery({
    queryKey: ["explain", run.id, run.status, run.ended_at],
    queryFn: () => get<Explanation>(path`/runs/${run.id}/explain`),
    refetchInterval: !hasEnded(run.status) && second,
    placeholderData: keepPreviousData,
  });

export interface History {
  events: HistoryEvent[];
  /** Whether later events were left unread. */
  more: boolean;
}

async function readHistory(run: string, limit: number, node?: string): Promise<History> {
  const events: HistoryEvent[] = [];
  let cursor: string | undefined;
  do {
    const params = { node, cursor, limit: Math.min(limit - events.length, historyPage) };
    const page = await get<{ events: HistoryEvent[]; next?: string }>(path`/runs/${run}/history`, params);
    events.push(...page.events);
    cursor = page.next;
  } while (cursor && events.length < limit);
  return { events, more: Boolean(cursor) };
}

/** The first `limit` events of a run, or of one node; a limit of 0 reads nothing. A long history is polled seldom. */
export const useHistory = (run: Run, limit: number, node?: string) =>
  useQuery({
    queryKey: ["history", run.id, node, limit, run.status, run.ended_at],
    queryFn: () => readHistory(run.id, limit, node),
    enabled: limit > 0,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state: { data } }) =>
      !hasEnded(run.status) && !data?.more && ((data?.events.length ?? 0) < historyPage ? second : 10 * second),
  });
