import { useEffect, useState } from "react";

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

/** Milliseconds since 1970, with the fraction that Date drops: many nodes take less than one. */
export function instant(time: string): number {
  return Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? "0"}`);
}

export function duration(ms: number): string {
  const whole = (unit: number, within = Infinity) => Math.floor((ms % within) / unit);
  if (ms <= 0) return "0 ms";
  if (ms < 1) return "<1 ms";
  if (ms < second) return `${whole(1)} ms`;
  if (ms < minute) return `${whole(100) / 10} s`;
  if (ms < hour) return `${whole(minute)}m ${whole(second, minute)}s`;
  if (ms < day) return `${whole(hour)}h ${whole(minute, hour)}m`;
  return `${whole(day)}d ${whole(hour, day)}h`;
}

/** The time from `start` to `end`, or to `now` while there is no end. */
export const elapsed = (start: string, end: string | undefined, now: number) =>
  (end ? instant(end) : now) - instant(start);

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const gap = Math.abs(ahead);
  if (ahead < second && gap < 10 * second) return "just now";
  const [unit, size] = gap < minute ? ["s", second] : gap < hour ? ["m", minute] : gap < day ? ["h", hour] : ["d", day];
  const amount = `${(ahead > 0 ? Math.round : Math.floor)(gap / size)}${unit}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}

const format = (options: Intl.DateTimeFormatOptions) => {
  const formatter = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (time: string | number) => formatter.format(new Date(time));
};

export const fullTime = format({ dateStyle: "medium", timeStyle: "long" });
export const clockTime = format({ hour: "2-digit", minute: "2-digit" });
export const exactTime = format({ hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 });

/** The present, renewed every `period` ms; 0 stops it. */
export function useNow(period: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!period) return;
    const timer = setInterval(() => setNow(Date.now()), period);
    return () => clearInterval(timer);
  }, [period]);
  return now;
}
