import type { Flow, Graph } from "../api/types";
import { count, sentence } from "../lib/format";
import { setParams } from "../lib/url";
import { Facts, Section } from "../ui/Page";
import { Time } from "../ui/Time";
import { VersionList } from "./VersionList";

const forms = { dag: "Graph of nodes", state_machine: "State machine", bpmn: "BPMN process" };

export function FlowPanel({ flow, graph }: { flow: Flow; graph: Graph }) {
  return (
    <aside className="panel" aria-label="Flow">
      <Section title={flow.name || "About"}>
        {graph.description && <p className="prose muted">{graph.description}</p>}
        <Facts
          of={{
            Form: forms[graph.form],
            Nodes: count(graph.nodes.length),
            Inputs: graph.inputs?.map((field) => field.name).join(", "),
            Signals: graph.signals?.join(", "),
          }}
        />
      </Section>
      <Section title="Versions">
        <VersionList
          flow={flow}
          chosen={flow.version}
          onChoose={(version) => setParams({ version: String(version) })}
        />
      </Section>
      <Section title="Activity">
        {flow.changes?.toReversed().map(({ time, type, detail, actor }) => (
          <div key={time} className="row">
            <span className="grow">
              {sentence(type.replace("flow.", ""))}{" "}
              <span className="muted">
                {detail}
                {actor && ` by ${actor}`}
              </span>
            </span>
            <small>
              <Time at={time} />
            </small>
          </div>
        ))}
      </Section>
    </aside>
  );
}
