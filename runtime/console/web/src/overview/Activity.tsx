import { Link } from "wouter";
import type { Stats } from "../api/types";
import { compact, count } from "../lib/format";
import { duration, second, useNow } from "../lib/time";
import { Chart } from "./Chart";
import { percentile, periodsOf, total } from "./periods";

function Tile({
  title,
  value,
  note,
  href,
  alarming,
}: {
  title: string;
  value: string;
  note: string;
  href: string;
  alarming?: boolean;
}) {
  return (
    <Link href={href} className="card tile" data-status={alarming ? "failed" : undefined}>
      <span className="muted">{title}</span>
      <strong>{value}</strong>
      <small>{note}</small>
    </Link>
  );
}

/** The figures and charts of the last `length` minutes. */
export function Activity({ stats, length }: { stats: Stats; length: number }) {
  const minutes = stats.minutes ?? [];
  const periods = periodsOf(minutes, length, useNow(5 * second));
  const whole = total(0, minutes);
  const { completed, failed } = whole;
  const [median, slow] = [percentile(whole, 0.5), percentile(whole, 0.95)];
  const per = length > 60 ? `per ${length / 60} minutes` : "per minute";
  return (
    <>
      <div className="tiles">
        <Tile title="Open runs" value={count(stats.open_runs)} note="Right now" href="/runs?status=running" />
        <Tile
          title="Completed"
          value={count(completed)}
          note={`${compact(completed / length)} a minute`}
          href="/runs?status=completed"
        />
        <Tile
          title="Failed"
          value={count(failed)}
          note={`${compact((100 * failed) / (completed + failed || 1))}% of those that ended`}
          href="/runs?status=failed"
        />
        <Tile
          title="Median duration"
          value={median === undefined ? "–" : `≈ ${duration(median)}`}
          note={slow === undefined ? "No run completed" : `95% within ≈ ${duration(slow)}`}
          href="/runs?status=completed"
        />
        <Tile
          title="Dead letters"
          value={count(stats.dead_letters)}
          note={stats.dead_letters ? "Waiting for a repair" : "Nothing to repair"}
          href="/dead-letters"
          alarming={stats.dead_letters > 0}
        />
      </div>
      <div className="charts">
        <Chart
          title="Throughput"
          periods={periods}
          format={compact}
          series={[{ name: `Completed ${per}`, colour: "var(--completed)", of: (period) => period.completed }]}
        />
        <Chart
          title="Failures"
          periods={periods}
          format={compact}
          series={[{ name: `Failed ${per}`, colour: "var(--failed)", of: (period) => period.failed }]}
        />
        <Chart
          title="Latency"
          periods={periods}
          format={duration}
          series={[
            {
              name: "p95",
              colour: "color-mix(in srgb, var(--accent) 35%, var(--surface))",
              of: (period) => percentile(period, 0.95),
            },
            { name: "Median", colour: "var(--accent)", of: (period) => percentile(period, 0.5) },
          ]}
        />
      </div>
    </>
  );
}
