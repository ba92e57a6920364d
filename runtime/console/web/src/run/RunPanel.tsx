import { Link } from "wouter";
import { withParams } from "../api/http";
import type { Explanation, Run } from "../api/types";
import { count, shortID } from "../lib/format";
import { fullTime } from "../lib/time";
import { flowPage, runPage } from "../lib/url";
import { CopyButton, DataSection } from "../ui/Data";
import { Notice } from "../ui/Notice";
import { Facts, Section } from "../ui/Page";
import { StatusIcon } from "../ui/Status";
import { Elapsed } from "../ui/Time";
import { Explain } from "./Explain";
import type { Nodes } from "./replay";
import { Transitions } from "./Transitions";

interface Props {
  run: Run;
  nodes: Nodes;
  explanation?: Explanation;
  onSelect: (node: string) => void;
}

const listedChildren = 50;

export function RunPanel({ run, nodes, explanation, onSelect }: Props) {
  const children = [...nodes].flatMap(([id, { child, status }]) => (child ? [{ id, child, status }] : []));
  return (
    <aside className="panel" aria-label="Run">
      {run.error && <Notice tone="failed">{run.error}</Notice>}
      <Section title="Run" aside={<CopyButton text={run.id} label="Copy the run's id" />}>
        <Facts
          of={{
            Id: <code>{run.id}</code>,
            Flow: (
              <Link href={flowPage(run.flow, run.version)}>
                {run.flow}, version {run.version}
              </Link>
            ),
            Key: run.key && <Link href={withParams("/runs", { key: run.key })}>{run.key}</Link>,
            Parent: run.parent && <Link href={runPage(run.parent)}>{shortID(run.parent)}</Link>,
            Started: fullTime(run.created_at),
            "Started by": run.initiator,
            Duration: <Elapsed from={run.created_at} to={run.ended_at} />,
          }}
        />
      </Section>
      <Transitions run={run} />
      {explanation && <Explain run={run} explanation={explanation} onSelect={onSelect} />}
      {children.length > 0 && (
        <Section title="Child runs">
          {children.slice(0, listedChildren).map(({ id, child, status }) => (
            <div key={id} className="row">
              <StatusIcon status={status} />
              <Link href={runPage(child)} className="clip">
                {id}
              </Link>
              <code className="muted push">{shortID(child)}</code>
            </div>
          ))}
          {children.length > listedChildren && (
            <small>Select a node for any of the other {count(children.length - listedChildren)}.</small>
          )}
        </Section>
      )}
      <DataSection title="Input" value={run.input} />
      <DataSection title="Variables" value={run.variables} />
      <DataSection title="Output" value={run.output} />
    </aside>
  );
}
