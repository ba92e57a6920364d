import { Link } from "wouter";
import type { Run } from "../api/types";
import { shortID } from "../lib/format";
import { flowPage, runPage } from "../lib/url";
import { StatusBadge } from "../ui/Status";
import { Table, type Column } from "../ui/Table";
import { Elapsed, Time } from "../ui/Time";

export function RunLink({ id, businessKey, node }: { id: string; businessKey?: string; node?: string }) {
  return (
    <Link href={runPage(id, node)} className={businessKey ? undefined : "mono"} title={businessKey || id}>
      {businessKey || shortID(id)}
    </Link>
  );
}

export function FlowLink({ flow, version }: { flow: string; version?: number }) {
  return (
    <Link href={flowPage(flow, version)} className="plain" title={flow}>
      {flow} {version && <span className="muted">v{version}</span>}
    </Link>
  );
}

const columns: Column<Run>[] = [
  { title: "Status", width: 130, cell: (run) => <StatusBadge status={run.status} /> },
  { title: "Run", width: "19%", cell: (run) => <RunLink id={run.id} businessKey={run.key} /> },
  { title: "Flow", width: "21%", cell: (run) => <FlowLink flow={run.flow} version={run.version} /> },
  {
    title: "Detail",
    cell: (run) => (
      <span className="muted" title={run.error}>
        {run.error || run.state}
      </span>
    ),
  },
  { title: "Started", width: 96, numeric: true, cell: (run) => <Time at={run.created_at} /> },
  { title: "Duration", width: 96, numeric: true, cell: (run) => <Elapsed from={run.created_at} to={run.ended_at} /> },
];

export function RunsTable({ runs }: { runs: Run[] }) {
  return <Table label="Runs" columns={columns} rows={runs} rowKey={(run) => run.id} />;
}
