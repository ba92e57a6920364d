import { GitCommitVertical } from "lucide-react";
import type { Flow, Graph } from "../api/types";
import { count, sentence } from "../lib/format";
import { setParams } from "../lib/url";
import { Facts, Section } from "../ui/Page";
import { Time } from "../ui/Time";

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
        <ul className="list capped">
          {flow.versions?.toReversed().map(({ version, deployed_at, actor, trial }) => (
            <li key={version}>
              <button
                type="button"
                className="entry"
                aria-current={version === flow.version}
                onClick={() => setParams({ version: String(version) })}
              >
                <GitCommitVertical className="faint" aria-hidden />
                <span className="row">
                  <strong className="grow">Version {version}</strong>
                  {version === flow.live && (
                    <span className="badge" data-status="completed">
                      Live
                    </span>
                  )}
                  {trial && <span className="badge">Trial</span>}
                </span>
                <small>
                  <Time at={deployed_at} />
                  {actor && ` by ${actor}`}
                </small>
              </button>
            </li>
          ))}
        </ul>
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
