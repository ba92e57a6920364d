import { useState } from "react";
import { Link } from "wouter";
import { count, shortID } from "../lib/format";
import { duration, elapsed, fullTime } from "../lib/time";
import { runPage } from "../lib/url";
import { Button } from "../ui/Button";
import { DataSection } from "../ui/Data";
import { Facts, Section } from "../ui/Page";
import { StatusIcon } from "../ui/Status";
import type { Attempt } from "./attempts";

/** Each pass of a loop, and each rerun, has a task key of its own. */
function titleOf({ began: { item, attempt = 1, key } }: Attempt, passes: (string | undefined)[]): string {
  if (item !== undefined) return attempt > 1 ? `Item ${item}, attempt ${attempt}` : `Item ${item}`;
  return passes.length > 1 ? `Pass ${passes.indexOf(key) + 1}, attempt ${attempt}` : `Attempt ${attempt}`;
}

export function AttemptList({ attempts, ofItems }: { attempts: Attempt[]; ofItems?: boolean }) {
  const [limit, setLimit] = useState(20);
  const failedFirst = ({ status }: Attempt) => (status === "failed" ? 0 : 1);
  const listed = ofItems
    ? attempts.filter(({ began }) => began.item !== undefined).sort((a, b) => failedFirst(a) - failedFirst(b))
    : attempts;
  if (listed.length === 0) return null;
  const passes = [...new Set(listed.map(({ began }) => began.key))];
  return (
    <Section title="Attempts">
      <ol className="list">
        {listed.slice(0, limit).map((attempt) => (
          <li key={attempt.id}>
            <AttemptEntry attempt={attempt} title={titleOf(attempt, passes)} />
          </li>
        ))}
      </ol>
      {listed.length > limit && (
        <Button onClick={() => setLimit(limit * 5)}>Show more ({count(listed.length - limit)})</Button>
      )}
    </Section>
  );
}

function AttemptEntry({ attempt: { status, began, ended }, title }: { attempt: Attempt; title: string }) {
  const [open, setOpen] = useState(false);
  const { child } = began;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="entry">
        <StatusIcon status={status} />
        <span className="row">
          <strong className="grow">{title}</strong>
          {ended && <small>{duration(elapsed(began.time, ended.time, 0))}</small>}
        </span>
        {ended?.error && <small>{ended.error}</small>}
        {ended?.actor && <small>By {ended.actor}</small>}
      </summary>
      {open && (
        <div className="stack entry-body">
          <Facts
            of={{
              Started: fullTime(began.time),
              Worker: began.worker,
              "Task key": <code>{began.key}</code>,
              "Child run": child && <Link href={runPage(child)}>{shortID(child)}</Link>,
            }}
          />
          <DataSection title="Input" value={began.input} />
          <DataSection title="Output" value={ended?.output} />
        </div>
      )}
    </details>
  );
}
