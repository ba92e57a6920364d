import { path, post, postFile } from "../../api/http";
import type { Run } from "../../api/types";
import { setParams, useParam } from "../../lib/url";
import { FormDialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/States";
import { useFields } from "../../ui/useFields";
import type { Session } from "../session";
import { Faults } from "./Faults";
import type { Deployment } from "./PublishDialog";
import { useCandidate } from "./useCandidate";

export function TrialDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [shown] = useParam("process", session.flow);
  const query = useCandidate(session, shown);
  const { text = "", graph, graphs = [] } = query.data ?? {};
  const fields = useFields(graph?.inputs, "Input");

  async function start() {
    const input = fields.read();
    const { flows } = await postFile<Deployment>("/flows", text, { trial: true });
    const { flow, version } = flows.find((each) => each.flow === graph?.flow) as Deployment["flows"][number];
    const run = await post<Run>(path`/flows/${flow}/runs`, { input, version });
    setParams({ trial: run.id, node: "" });
    return undefined;
  }

  return (
    <FormDialog
      title={`Trial run of ${graph?.flow ?? shown}`}
      submit="Start"
      disabled={!graph}
      change={start}
      onClose={onClose}
    >
      <Loaded query={query}>
        {({ faults }) =>
          faults.length > 0 ? (
            <Faults faults={faults} />
          ) : (
            <>
              <p className="muted">
                This runs the draft once, and leaves the live version as it is. Its nodes do real work: they call your
                workers and services.
                {graphs.length > 1 && " A call to another process of this file runs its live version."}
              </p>
              {fields.inputs}
            </>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
