import { Activity } from "lucide-react";
import { lazy, Suspense } from "react";
import { useFlow } from "../api/queries";
import type { Flow, Graph } from "../api/types";
import { Diagram } from "../graph/Diagram";
import { NodeHeading } from "../graph/NodeHeading";
import { useParam } from "../lib/url";
import { RunList } from "../runs/RunList";
import { Facts, Page } from "../ui/Page";
import { Empty, Loaded, Loading } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { FlowActions } from "./FlowActions";
import { FlowBadges } from "./FlowBadges";
import { FlowPanel } from "./FlowPanel";

const FlowText = lazy(() => import("./FlowText").then(({ FlowText }) => ({ default: FlowText })));

const views = { graph: "Graph", source: "Source", changes: "Changes", runs: "Runs" };

export function FlowPage({ id }: { id: string }) {
  const [version] = useParam("version");
  const query = useFlow(id, Number(version) || undefined);
  return <Loaded query={query}>{(flow) => flow.graph && <LoadedFlow flow={flow} graph={flow.graph} />}</Loaded>;
}

function LoadedFlow({ flow, graph }: { flow: Flow; graph: Graph }) {
  const [view, setView] = useParam("view", "graph");
  const [selected, select] = useParam("node");
  const node = graph.nodes.find(({ id }) => id === selected);
  return (
    <Page
      title={flow.flow}
      trail={[["Flows", "/flows"]]}
      badges={<FlowBadges live={flow.live} disabled={flow.disabled} draft={flow.draft} />}
      actions={<FlowActions flow={flow} />}
    >
      <div className="split">
        <div className="split-main">
          <div className="toolbar">
            <Tabs label="View" tabs={views} value={view} onChange={setView} />
            <small className="push">
              Version {flow.version}
              {flow.version !== flow.live && ", which is not live"}
            </small>
          </div>
          {view === "source" || view === "changes" ? (
            <Suspense fallback={<Loading />}>
              <FlowText flow={flow} compared={view === "changes"} />
            </Suspense>
          ) : view === "runs" ? (
            <div className="page-body">
              <RunList
                filter={{ flow: flow.flow }}
                empty={<Empty icon={Activity} title="This flow has no runs yet" />}
              />
            </div>
          ) : (
            <Diagram graph={graph} selected={selected} onSelect={select} />
          )}
        </div>
        {view === "runs" ? null : node ? (
          <aside className="panel" aria-label="Node">
            <NodeHeading node={node} onClose={() => select("")} />
            <Facts
              of={{
                Ref: node.ref && <code>{node.ref}</code>,
                After: graph.edges.flatMap(({ from, to }) => (to === node.id ? from : [])).join(", "),
                Before: graph.edges.flatMap(({ from, to }) => (from === node.id ? to : [])).join(", "),
                Line: node.line,
              }}
            />
          </aside>
        ) : (
          <FlowPanel flow={flow} graph={graph} />
        )}
      </div>
    </Page>
  );
}
