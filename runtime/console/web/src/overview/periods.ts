import type { Minute } from "../api/types";
import { sum } from "../lib/format";
import { minute } from "../lib/time";

/** What ended in one bar of a chart. */
export interface Period {
  start: number;
  completed: number;
  failed: number;
  /** durations[i] counts the completed runs that took under 2^i ms, and at least half that. */
  durations: number[];
}

export function total(start: number, minutes: Minute[]): Period {
  const durations: number[] = [];
  for (const each of minutes) each.durations?.forEach((runs, i) => (durations[i] = (durations[i] ?? 0) + runs));
  return {
    start,
    completed: sum(minutes.map((each) => each.completed)),
    failed: sum(minutes.map((each) => each.failed)),
    durations,
  };
}

/** Deals the last `length` minutes into at most sixty periods, quiet ones included. */
export function periodsOf(minutes: Minute[], length: number, now: number): Period[] {
  const count = Math.min(length, 60);
  const width = (length / count) * minute;
  // The server's clock may be ahead of this one.
  const latest = Math.max(now, ...minutes.map((each) => Date.parse(each.time)));
  const first = (Math.floor(latest / minute) + 1 - length) * minute;
  const dealt = Map.groupBy(minutes, (each) => Math.floor((Date.parse(each.time) - first) / width));
  return Array.from({ length: count }, (_, i) => total(first + i * width, dealt.get(i) ?? []));
}

/** Estimates the time within which this share of the runs completed, as if they were spread evenly in their bucket. */
export function percentile({ durations }: Period, share: number): number | undefined {
  let rank = share * sum(durations);
  for (const [i, runs] of durations.entries()) {
    const low = i === 0 ? 0 : 2 ** (i - 1);
    if (runs > 0 && rank <= runs) return low + ((2 ** i - low) * rank) / runs;
    rank -= runs;
  }
  return undefined;
}
