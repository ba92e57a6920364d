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
const urgencies = new Map([
  ["failed", -2],
  ["no_worker", -1],
  ["predecessors", 1],
  ["blocked", 1],
]);
const urgency = ({ reason }: Wait) => urgencies.get(reason) ?? 0;

/** What a wait's time means, where that is known and of use. */
const timers = new Map([
  ["timer", "ends"],
  ["backoff", "next attempt"],
  ["rate", "starts"],
  ["signal", "times out"],
  ["event", "times out"],
  ["callback", "times out"],
]);

export function WaitText({ wait }: { wait: Wait }) {
  return (
    <>
      {sentence(wait.message)}
      {wait.until && timers.has(wait.reason) && (
        <>
          {" "}
          ({timers.get(wait.reason)} <Time at={wait.until} />)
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
      {holders?.map((id) => (
        <Link key={id} href={runPage(id)}>
          Run {shortID(id)}
        </Link>
      ))}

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
