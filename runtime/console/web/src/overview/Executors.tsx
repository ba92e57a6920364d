import { Cpu, TriangleAlert } from "lucide-react";
import type { Stats } from "../api/types";
import { count, sum } from "../lib/format";
import { Empty } from "../ui/States";
import { Table, type Column } from "../ui/Table";
import { Elapsed } from "../ui/Time";

/** An executor type, or one of its refs that has tasks queued. */
interface Row {
  type: string;
  ref?: string;
  workers: number;
  slots?: string;
  depth: number;
  oldest?: string;
}

const refsPerType = 8;

function rowsOf({ members, queues }: Stats): Row[] {
  const pools = Map.groupBy(members?.flatMap((member) => member.pools ?? []) ?? [], (pool) => pool.type);
  const waiting = Map.groupBy(queues ?? [], (queue) => queue.type);
  return [...new Set([...pools.keys(), ...waiting.keys()])].sort().flatMap((type) => {
    const serving = pools.get(type) ?? [];
    const queued = (waiting.get(type) ?? []).toSorted((a, b) => Date.parse(a.oldest) - Date.parse(b.oldest));
    const slots = `${count(sum(serving.map((pool) => pool.busy)))} of ${count(sum(serving.map((pool) => pool.slots)))}`;
    return [
      {
        type,
        workers: serving.length,
        slots: serving.length ? slots : undefined,
        depth: sum(queued.map((queue) => queue.depth)),
        oldest: queued[0]?.oldest,
      },
      ...queued.slice(0, refsPerType).map((queue) => ({
        ...queue,
        workers: serving.filter(({ refs }) => !refs?.length || refs.includes(queue.ref)).length,
      })),
    ];
  });
}

const unserved = (
  <span className="badge" data-status="waiting">
    <TriangleAlert aria-hidden /> None subscribed
  </span>
);

const columns: Column<Row>[] = [
  {
    title: "Executor",
    cell: ({ type, ref }) =>
      ref === undefined ? <strong>{type}</strong> : <code className="nested">{ref || "(no ref)"}</code>,
  },
  { title: "Workers", width: 180, numeric: true, cell: ({ workers }) => workers || unserved },
  { title: "Busy slots", width: 140, numeric: true, cell: ({ slots }) => slots ?? "–" },
  { title: "Queued", width: 120, numeric: true, cell: ({ depth }) => count(depth) },
  {
    title: "Longest wait",
    width: 130,
    numeric: true,
    cell: ({ oldest }) => (oldest ? <Elapsed from={oldest} /> : "–"),
  },
];

export function Executors({ stats }: { stats: Stats }) {
  const rows = rowsOf(stats);
  return (
    <div className="card listing">
      {rows.length ? (
        <Table
          label="Executors"
          columns={columns}
          rows={rows}
          rowKey={({ type, ref }) => JSON.stringify([type, ref])}
        />
      ) : (
        <Empty icon={Cpu} title="No worker is subscribed, and no task is queued" />
      )}
    </div>
  );
}
