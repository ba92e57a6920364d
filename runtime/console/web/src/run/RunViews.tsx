import { useMemo, useState } from "react";
import { useVersion } from "../api/queries";
import { statuses, type Graph, type Run, type RunNode } from "../api/types";
import { Diagram } from "../graph/Diagram";
import type { Mark } from "../graph/model";
import { count, plural, sum } from "../lib/format";
import { duration, elapsed } from "../lib/time";
import { useParam } from "../lib/url";
import { Loaded } from "../ui/States";
import { StatusIcon } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { HistoryList } from "./HistoryList";
import { NodePanel } from "./NodePanel";
import { historyPage, useExplanation, useHistory } from "./queries";
import { replay, type Nodes } from "./replay";
import { ReplayBar, usePosition } from "./ReplayBar";
import { RunPanel } from "./RunPanel";
import { Timeline } from "./Timeline";

const views = { graph: "Graph", timeline: "Timeline", history: "History" };

/** A run with more nodes and items than this opens without its history. */
const smallRun = 300;

function markOf({ status, items, attempts, cached, undone, started_at, ended_at }: RunNode): Mark {
  const took = started_at && ended_at ? duration(elapsed(started_at, ended_at, 0)) : undefined;
  return {
    status,
    items,
    note: undone ? "undone" : cached ? "cached" : attempts > 1 ? plural(attempts, "attempt") : took,
  };
}

export function RunViews({ run }: { run: Run }) {
  const version = useVersion(run.flow, run.version);
  return <Loaded query={version}>{({ graph }) => graph && <Views run={run} graph={graph} />}</Loaded>;
}

function Views({ run, graph }: { run: Run; graph: Graph }) {
  const [view, setView] = useParam("view", "graph");
  const [selected, select] = useParam("node");
  const [position, setPosition] = usePosition();
  const explanation = useExplanation(run).data;
  const present = useMemo((): Nodes => new Map(Object.entries(run.nodes ?? {})), [run.nodes]);

  const [asked, setAsked] = useState(0);
  const size = sum([...present.values()].map((node) => node.items?.total ?? 1));
  const wanted = size <= smallRun || view === "history" || position !== undefined;
  const history = useHistory(run, asked || (wanted ? 10 * historyPage : 0));
  const events = history.data?.events;
  const loadMore = () => setAsked(Math.max(10 * historyPage, 2 * (events?.length ?? 0)));

  const past = useMemo(
    () => (view === "graph" && position !== undefined ? events?.slice(0, position) : undefined),
    [view, events, position],
  );
  const nodes = useMemo(() => (past ? replay(run, graph, past) : present), [run, graph, past, present]);
  const marks = useMemo(() => new Map([...nodes].map(([id, node]) => [id, markOf(node)])), [nodes]);
  const node = graph.nodes.find(({ id }) => id === selected);

  return (
    <div className="split">
      <div className="split-main">
        <div className="toolbar">
          <Tabs label="View" tabs={views} value={view} onChange={setView} />
          <Tally nodes={nodes} />
        </div>
        {view === "timeline" ? (
          <Timeline
            run={run}
            nodes={nodes}
            events={events}
            critical={explanation?.critical_path}
            selected={selected}
            onSelect={select}
          />
        ) : view === "history" ? (
          <Loaded query={history}>
            {(loaded) => <HistoryList history={loaded} onSelect={select} onMore={loadMore} />}
          </Loaded>
        ) : (
          <>
            <Diagram graph={graph} marks={marks} selected={selected} onSelect={select} />
            <ReplayBar history={history} position={position} onChange={setPosition} onMore={loadMore} />
          </>
        )}
      </div>
      {node ? (
        <NodePanel
          key={node.id}
          run={run}
          node={node}
          state={nodes.get(node.id)}
          explanation={explanation}
          past={past}
          onClose={() => select("")}
        />
      ) : (
        <RunPanel run={run} nodes={present} explanation={explanation} onSelect={select} />
      )}
    </div>
  );
}

function Tally({ nodes }: { nodes: Nodes }) {
  const groups = Object.groupBy(nodes.values(), (node) => node.status);
  return (
    <ul className="tally push" aria-label="Nodes by status">
      {statuses.map(
        (status) =>
          groups[status] && (
            <li key={status}>
              <StatusIcon status={status} silent />
              {count(groups[status].length)} {status}
            </li>
          ),
      )}
    </ul>
  );
}
