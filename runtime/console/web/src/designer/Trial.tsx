import { ArrowLeft } from "lucide-react";
import { Link } from "wouter";
import { runPage, setParams } from "../lib/url";
import { useRun } from "../run/queries";
import { RunActions } from "../run/RunActions";
import { RunStatus } from "../run/RunStatus";
import { RunViews } from "../run/RunViews";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/States";

/** Shows a trial run in place of the canvas, so that the history of edits is there afterwards. */
export function Trial({ id }: { id: string }) {
  const query = useRun(id);
  const run = query.data;
  return (
    <>
      <div className="toolbar trial-bar">
        <Button icon={ArrowLeft} onClick={() => setParams({ trial: "", view: "", at: "", only: "" })}>
          Back to editing
        </Button>
        {run && (
          <>
            <Link href={runPage(run.id)}>
              Trial run of {run.flow}, version {run.version}
            </Link>
            <RunStatus run={run} />
            <div className="row wrap push">
              <RunActions run={run} />
            </div>
          </>
        )}
      </div>
      <Loaded query={query}>{(loaded) => <RunViews run={loaded} />}</Loaded>
    </>
  );
}
