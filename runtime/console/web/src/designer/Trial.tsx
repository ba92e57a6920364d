import { ArrowLeft } from "lucide-react";
import { Link } from "wouter";
import { useVersion } from "../api/queries";
import type { Run } from "../api/types";
import { runPage, setParams } from "../lib/url";
import { useRun } from "../run/queries";
import { RunActions } from "../run/RunActions";
import { RunViews } from "../run/RunViews";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/States";
import { StatusBadge } from "../ui/Status";

/** Shows a trial run in place of the canvas, so that the history of edits is there afterwards. */
export function Trial({ id }: { id: string }) {
  const run = useRun(id);
  return (
    <>
      <div className="toolbar trial-bar">
        <Button icon={ArrowLeft} onClick={() => setParams({ trial: "", view: "", at: "" })}>
          Back to editing
        </Button>
        {run.data && <Summary run={run.data} />}
      </div>
      <Loaded query={run}>{(loaded) => <Views run={loaded} />}</Loaded>
    </>
  );
}

function Summary({ run }: { run: Run }) {
  const signals = useVersion(run.flow, run.version).data?.graph?.signals ?? [];
  return (
    <>
      <Link href={runPage(run.id)}>Trial run of version {run.version}</Link>
      <span role="status" aria-label="Status of the run">
        <StatusBadge status={run.status} />
      </span>
      <div className="row wrap push">
        <RunActions run={run} signals={signals} />
      </div>
    </>
  );
}

function Views({ run }: { run: Run }) {
  const version = useVersion(run.flow, run.version);
  return <Loaded query={version}>{({ graph }) => graph && <RunViews run={run} graph={graph} />}</Loaded>;
}
