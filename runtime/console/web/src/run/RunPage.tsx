import { useVersion } from "../api/queries";
import type { Run } from "../api/types";
import { shortID } from "../lib/format";
import { flowPage } from "../lib/url";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/States";
import { StatusBadge } from "../ui/Status";
import { useRun } from "./queries";
import { RunActions } from "./RunActions";
import { RunViews } from "./RunViews";

export function RunPage({ id }: { id: string }) {
  return <Loaded query={useRun(id)}>{(run) => <LoadedRun run={run} />}</Loaded>;
}

function LoadedRun({ run }: { run: Run }) {
  const version = useVersion(run.flow, run.version);
  return (
    <Page
      title={run.key || shortID(run.id)}
      trail={[
        ["Runs", "/runs"],
        [run.flow, flowPage(run.flow, run.version)],
      ]}
      badges={
        <span className="row" role="status" aria-label="Status of the run">
          <StatusBadge status={run.status} />
          {run.compensating && <span className="badge">Compensating</span>}
          {run.state && <span className="badge">State: {run.state}</span>}
        </span>
      }
      actions={<RunActions run={run} signals={version.data?.graph?.signals ?? []} />}
    >
      <Loaded query={version}>{({ graph }) => graph && <RunViews run={run} graph={graph} />}</Loaded>
    </Page>
  );
}
