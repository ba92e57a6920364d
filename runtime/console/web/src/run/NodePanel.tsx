import { useState } from "react";
import { Link } from "wouter";
import { withParams } from "../api/http";
import { own } from "../api/json";
import type { Explanation, GraphNode, HistoryEvent, Run, RunNode } from "../api/types";
import { NodeHeading } from "../graph/NodeHeading";
import { RunTask } from "../inbox/RunTask";
import { count, shortID } from "../lib/format";
import { fullTime } from "../lib/time";
import { runPage } from "../lib/url";
import { Button } from "../ui/Button";
import { DataSection } from "../ui/Data";
import { Notice } from "../ui/Notice";
import { Facts, Section } from "../ui/Page";
import { describeItems, Progress } from "../ui/Progress";
import { StatusBadge } from "../ui/Status";
import { Elapsed } from "../ui/Time";
import { AttemptList } from "./AttemptList";
import { attemptsIn } from "./attempts";
import { WaitText } from "./Explain";
import { NodeActions } from "./NodeActions";
import { historyPage, useHistory } from "./queries";

interface Props {
  run: Run;
  node: GraphNode;
  state?: RunNode;
  explanation?: Explanation;
  /** The events so far, while the run is replayed. */
  past?: HistoryEvent[];
  onClose: () => void;
}

export function NodePanel({
  run,
  node,
  state = { status: "pending", attempts: 0 },
  explanation,
  past,
  onClose,
}: Props) {
  const [limit, setLimit] = useState(3 * historyPage);
  const history = useHistory(run, limit, node.id);
  const events = past?.filter((event) => event.node === node.id).slice(0, limit) ?? history.data?.events ?? [];
  const attempts = attemptsIn(events);
  const latest = state.status === "pending" ? undefined : attempts.findLast(({ began }) => began.item === undefined);
  const wait = past ? undefined : own(explanation?.nodes, node.id);
  const { status, items, child, started_at, ended_at } = state;

  return (
    <aside className="panel" aria-label="Node">
      <NodeHeading node={node} onClose={onClose} />
      {past ? (
        <Notice tone="running">This is the node at the moment being replayed.</Notice>
      ) : (
        <NodeActions run={run} node={node} state={state} wait={wait} />
      )}
      {state.error && <Notice tone="failed">{state.error}</Notice>}
      {wait && wait.reason !== "failed" && (
        <Notice tone={wait.reason === "no_worker" ? "waiting" : "running"}>
          <WaitText wait={wait} />
        </Notice>
      )}
      {items && (
        <Section title="Items" aside={<small>{describeItems(items)}</small>}>
          <Progress items={items} />
          {items.failed > 0 && !past && (
            <Link href={withParams("/dead-letters", { flow: run.flow, node: node.id })}>
              See the dead letters of this node
            </Link>
          )}
        </Section>
      )}
      {wait?.reason === "person" && wait.on?.map((id) => <RunTask key={id} id={id} />)}
      <Facts
        of={{
          Status: <StatusBadge status={status} />,
          Ref: node.ref && <code>{latest?.began.detail ?? node.ref}</code>,
          "Child run": child && <Link href={runPage(child)}>{shortID(child)}</Link>,
          Started: started_at && fullTime(started_at),
          Duration: started_at && status !== "queued" && (ended_at || !past) && (
            <Elapsed from={started_at} to={ended_at} />
          ),
          Attempts: state.attempts > 0 && !items && count(state.attempts),
          Note: state.undone ? "Undone by its compensation" : state.cached && "The output came from the cache",
        }}
      />
      <DataSection title="Input" value={latest?.began.input} />
      <DataSection
        title="Output"
        value={state.output === undefined && status === "completed" ? latest?.ended?.output : state.output}
      />
      {history.error && <Notice tone="waiting">The attempts could not be read: {history.error.message}</Notice>}
      <AttemptList attempts={attempts} ofItems={node.foreach} />
      {history.data?.more && (
        <Button disabled={history.isFetching} onClick={() => setLimit(limit * 4)}>
          Read more of its history
        </Button>
      )}
    </aside>
  );
}
