import { shortID } from "../lib/format";
import { flowPage } from "../lib/url";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/States";
import { useRun } from "./queries";
import { RunActions } from "./RunActions";
import { RunStatus } from "./RunStatus";
import { RunViews } from "./RunViews";

export function RunPage({ id }: { id: string }) {
  return (
    <Loaded query={useRun(id)}>
      {(run) => (
        <Page
          title={run.key || shortID(run.id)}
          trail={[
            ["Runs", "/runs"],
            [run.flow, flowPage(run.flow, run.version)],
          ]}
          badges={<RunStatus run={run} />}
          actions={<RunActions run={run} />}
        >
          <RunViews run={run} />
        </Page>
      )}
    </Loaded>
  );
}
