import type { Run } from "../api/types";
import { StatusBadge } from "../ui/Status";

export function RunStatus({ run }: { run: Run }) {
  return (
    <span className="row" role="status" aria-label="Status of the run">
      <StatusBadge status={run.status} />
      {run.compensating && <span className="badge">Compensating</span>}
      {run.state && <span className="badge">State: {run.state}</span>}
    </span>
  );
}
