import { useState } from "react";
import { Link } from "wouter";
import { hasEnded, type Explanation, type Run, type Wait } from "../api/types";
import { count, sentence, shortID } from "../lib/format";
import { runPage } from "../lib/url";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { StatusIcon } from "../ui/Status";
import { Time } from "../ui/Time";

/** What needs someone comes first, and what only waits for other nodes comes last. */
function urgency({ reason }: Wait): number {
  if (reason === "failed" || reason === "no_worker") return 0;
  return reason === "predecessors" || reason === "blocked" ? 2 : 1;
}

export function WaitText({ wait }: { wait: Wait }) {
  return (
    <>
      {sentence(wait.message)}
      {wait.until && wait.reason !== "running" && (
        <>
          {" "}
          (timer <Time at={wait.until} />)
        </>
      )}
    </>
  );
}

interface Props {
  run: Run;
  explanation: Explanation;
  onSelect: (node: string) => void;
}

export function Explain({ run, explanation: { summary, holders, nodes }, onSelect }: Props) {
  const [limit, setLimit] = useState(6);
  const waits = Object.entries(nodes).sort(([, a], [, b]) => urgency(a) - urgency(b));
  const news = !hasEnded(run.status) && summary;
  if (waits.length === 0 && !news) return null;
  return (
    <Section title="Why it is not done">
      {news && <p className="prose">{sentence(news)}</p>}
      <div className="row wrap">
        {holders?.map((id) => (
          <Link key={id} href={runPage(id)}>
            Run {shortID(id)}
          </Link>
        ))}
      </div>
      <ul className="list">
        {waits.slice(0, limit).map(([id, wait]) => (
          <li key={id}>
            <button type="button" className="entry" onClick={() => onSelect(id)}>
              <StatusIcon status={wait.status} />
              <strong className="clip">{id}</strong>
              <small>
                <WaitText wait={wait} />
              </small>
            </button>
          </li>
        ))}
      </ul>
      {waits.length > limit && (
        <Button onClick={() => setLimit(limit * 5)}>Show more ({count(waits.length - limit)})</Button>
      )}
    </Section>
  );
}
