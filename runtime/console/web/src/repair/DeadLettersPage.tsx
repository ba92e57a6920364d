import { CircleCheck, RotateCw } from "lucide-react";
import { post } from "../api/http";
import { useList, useMay } from "../api/queries";
import type { DeadLetter } from "../api/types";
import { FlowFilter } from "../flows/FlowFilter";
import { plural } from "../lib/format";
import { useParam } from "../lib/url";
import { retryRun } from "../run/command";
import { subjectOf } from "../run/describe";
import { FlowLink, RunLink } from "../runs/RunsTable";
import { ActionButton, DialogButton } from "../ui/Action";
import { FormDialog } from "../ui/Dialog";
import { TextInput } from "../ui/Inputs";
import { Page } from "../ui/Page";
import { Empty, Listing } from "../ui/States";
import { Table, type Column } from "../ui/Table";
import { Time } from "../ui/Time";
import { useCommitted } from "../ui/useCommitted";

const columns: Column<DeadLetter>[] = [
  { title: "Run", width: "14%", cell: ({ run, key, node }) => <RunLink id={run} businessKey={key} node={node} /> },
  { title: "Flow", width: "15%", cell: ({ flow }) => <FlowLink flow={flow} /> },
  { title: "Node", width: "16%", cell: (letter) => <span title={subjectOf(letter)}>{subjectOf(letter)}</span> },
  {
    title: "Error",
    cell: ({ error }) => (
      <span className="muted" title={error}>
        {error}
      </span>
    ),
  },
  { title: "Attempts", width: 84, numeric: true, cell: ({ attempts }) => attempts },
  { title: "Failed", width: 90, numeric: true, cell: ({ failed_at }) => <Time at={failed_at} /> },
];

const repair: Column<DeadLetter> = {
  title: "Repair",
  width: 140,
  numeric: true,
  cell: ({ run }) => <ActionButton change={() => retryRun(run)}>Retry the run</ActionButton>,
};

export function DeadLettersPage() {
  const [flow, setFlow] = useParam("flow");
  const [node, setNode] = useParam("node");
  const nodeInput = useCommitted(node, (text) => setNode(text.trim()));
  const query = useList<DeadLetter>("/dead-letters", "dead_letters", { flow, node });
  const operator = useMay("operator");
  const filtered = Boolean(flow || node);

  async function retry() {
    const { retried } = await post<{ retried: number }>("/dead-letters/retry", { flow, node });
    return `Retrying ${plural(retried, "dead letter")}`;
  }
  const confirm = (close: () => void) => (
    <FormDialog title="Retry these dead letters?" submit="Retry them" change={retry} onClose={close}>
      <p>
        Every dead letter{" "}
        {node && (
          <>
            at the node <strong>{node}</strong>{" "}
          </>
        )}
        of {flow ? <strong>{flow}</strong> : "every flow"} gets a new set of attempts, including any that are not on
        this page. Nodes that completed do not run again.
      </p>
    </FormDialog>
  );

  return (
    <Page
      title="Dead letters"
      actions={
        operator && (
          <DialogButton icon={RotateCw} tone="primary" disabled={!query.data?.length} dialog={confirm}>
            {filtered ? "Retry all that match" : "Retry all"}
          </DialogButton>
        )
      }
    >
      <div className="page-body">
        <search className="filters">
          <FlowFilter value={flow} onChange={setFlow} />
          <TextInput label="Node" placeholder="Type its id, and press Enter" {...nodeInput} />
        </search>
        <Listing
          query={query}
          empty={
            <Empty icon={CircleCheck} title={filtered ? "No dead letter matches" : "No dead letters"}>
              A node that runs out of attempts stays here until it is retried or skipped.
            </Empty>
          }
        >
          {(letters) => (
            <Table
              label="Dead letters"
              columns={operator ? [...columns, repair] : columns}
              rows={letters}
              rowKey={({ id }) => id}
            />
          )}
        </Listing>
      </div>
    </Page>
  );
}
