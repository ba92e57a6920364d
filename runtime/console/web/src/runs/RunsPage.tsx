import { Activity, SearchX } from "lucide-react";
import { Link, useLocation } from "wouter";
import { runStatuses } from "../api/types";
import { FlowFilter } from "../flows/FlowFilter";
import { isRunID, sentence } from "../lib/format";
import { runPage, useParam } from "../lib/url";
import { Button } from "../ui/Button";
import { Select, TextInput, type Option } from "../ui/Inputs";
import { Page } from "../ui/Page";
import { Empty } from "../ui/States";
import { useCommitted } from "../ui/useCommitted";
import { RunList } from "./RunList";

const statusOptions: Option[] = [
  ["", "Any status"],
  ...runStatuses.map((status): Option => [status, sentence(status)]),
];

export function RunsPage() {
  const [, navigate] = useLocation();
  const [flow, setFlow] = useParam("flow");
  const [status, setStatus] = useParam("status");
  const [key, setKey] = useParam("key");
  const [since, setSince] = useParam("since");
  const [until, setUntil] = useParam("until");
  const keyInput = useCommitted(key, (text) => setKey(text.trim()));
  const filter = { flow, status, key, since, until };
  const filtered = Object.values(filter).some(Boolean);

  const empty = filtered ? (
    <Empty
      icon={SearchX}
      title="No run matches"
      action={isRunID(key) && <Link href={runPage(key)}>Open the run with this id</Link>}
    >
      A key must match as a whole. Runs that are past their retention are no longer listed.
    </Empty>
  ) : (
    <Empty
      icon={Activity}
      title="No runs yet"
      action={
        <Link href="/flows" className="button">
          Go to the flows
        </Link>
      }
    >
      Start one from a flow’s page, or publish an event that triggers it.
    </Empty>
  );

  return (
    <Page title="Runs">
      <div className="page-body">
        <search className="filters">
          <TextInput label="Business key" placeholder="Type it, and press Enter" {...keyInput} />
          <FlowFilter value={flow} onChange={setFlow} />
          <Select label="Status" options={statusOptions} value={status} onChange={setStatus} />
          <MomentInput label="Started after" value={since} onChange={setSince} />
          <MomentInput label="Started before" value={until} onChange={setUntil} />
          <Button disabled={!filtered} onClick={() => navigate("/runs")}>
            Clear
          </Button>
        </search>
        <RunList filter={filter} empty={empty} />
      </div>
    </Page>
  );
}

/** Shows local time and gives UTC, so that a link means the same in every time zone. */
function MomentInput({ label, value, onChange }: { label: string; value: string; onChange: (time: string) => void }) {
  const date = new Date(value);
  date.setMinutes(date.getMinutes() - date.getTimezoneOffset());
  const local = Number.isNaN(date.getTime()) ? "" : date.toISOString().slice(0, 16);
  const input = useCommitted(local, (text) => onChange(text && new Date(text).toISOString()));
  return <TextInput label={label} type="datetime-local" max="9999-12-31T23:59" {...input} />;
}
