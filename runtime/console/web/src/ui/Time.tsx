import { duration, elapsed, fullTime, relative, second, useNow } from "../lib/time";

export function Time({ at }: { at: string }) {
  const now = useNow(5 * second);
  return (
    <time dateTime={at} title={fullTime(at)}>
      {relative(at, now)}
    </time>
  );
}

/** A duration that counts on until it has an end. */
export function Elapsed({ from, to }: { from: string; to?: string }) {
  return duration(elapsed(from, to, useNow(to ? 0 : second)));
}
