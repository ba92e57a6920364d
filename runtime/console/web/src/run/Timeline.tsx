import { ChartGantt, Flame } from "lucide-react";
import { useMemo } from "react";
import type { HistoryEvent, Run } from "../api/types";
import { duration, instant, second, useNow } from "../lib/time";
import { useParam } from "../lib/url";
import { Rows } from "../ui/Rows";
import { Empty } from "../ui/States";
import { StatusIcon } from "../ui/Status";
import { lanesOf, type Span } from "./lanes";
import type { Nodes } from "./replay";

interface Props {
  run: Run;
  nodes: Nodes;
  events?: HistoryEvent[];
  critical?: string[];
  selected: string;
  onSelect: (node: string) => void;
}

export function Timeline({ run, nodes, events, critical, selected, onSelect }: Props) {
  const [only, setOnly] = useParam("only");
  const now = useNow(run.ended_at ? 0 : second);
  const start = instant(run.created_at);
  const clock = run.ended_at ? instant(run.ended_at) : now;
  const lanes = useMemo(() => lanesOf(nodes, events ?? [], clock), [nodes, events, clock]);
  // The server's clock may be ahead of this one.
  const total =
    lanes.reduce((end, lane) => Math.max(end, lane.queue.to, lane.work.at(-1)?.to ?? 0), clock) - start || 1;
  const onPath = new Set(critical);
  const place = ({ from, to }: Span) => ({
    left: `${(100 * (from - start)) / total}%`,
    width: `${(100 * Math.max(to - from, 0)) / total}%`,
  });

  if (lanes.length === 0) return <Empty icon={ChartGantt} title="No node has begun" />;
  return (
    <section className="sheet" aria-label="Timeline">
      <div className="lane lane-head" aria-hidden>
        <span>Node</span>
        <span className="axis">
          {[0, 1, 2, 3].map((quarter) => (
            <span key={quarter}>{duration((total * quarter) / 4)}</span>
          ))}
        </span>
        <span className="numeric">Queued</span>
        <span className="numeric">Running</span>
      </div>
      <Rows of={only ? lanes.filter((lane) => onPath.has(lane.id)) : lanes}>
        {({ id, status, queue, work, waited, ran }) => (
          <button
            key={id}
            type="button"
            className="lane"
            aria-pressed={id === selected}
            aria-label={`${id}, ${status}, queued ${duration(waited)}, running ${duration(ran)}${onPath.has(id) ? ", on the critical path" : ""}`}
            onClick={() => onSelect(id)}
          >
            <span className="row">
              <StatusIcon status={status} />
              <span className="clip" title={id}>
                {id}
              </span>
              {onPath.has(id) && <Flame className="critical" aria-hidden />}
            </span>
            <span className="track" data-critical={onPath.has(id)}>
              <span className="bar queue" style={place(queue)} />
              {work.map((span) => (
                <span key={span.from} className="bar" data-status={span.status} style={place(span)} />
              ))}
            </span>
            <span className="numeric muted">{duration(waited)}</span>
            <span className="numeric">{work.length ? duration(ran) : "–"}</span>
          </button>
        )}
      </Rows>
      <footer className="legend">
        <span>
          <i className="bar queue" /> Queued, or in a backoff
        </span>
        <span>
          <i className="bar" data-status="completed" /> Running
        </span>
        <span>
          <Flame className="critical" aria-hidden /> Critical path
        </span>
        <label className="push">
          <input
            type="checkbox"
            checked={Boolean(only)}
            onChange={({ target }) => setOnly(target.checked ? "critical" : "")}
          />
          Only the critical path
        </label>
      </footer>
    </section>
  );
}
