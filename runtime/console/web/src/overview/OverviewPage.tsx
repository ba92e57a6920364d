import { Workflow } from "lucide-react";
import { Link } from "wouter";
import { useList, useStats } from "../api/queries";
import type { Refusal, Run, Stats } from "../api/types";
import { day, useNow } from "../lib/time";
import { useParam } from "../lib/url";
import { RunsTable } from "../runs/RunsTable";
import { Notice } from "../ui/Notice";
import { Page, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { Activity } from "./Activity";
import { Executors } from "./Executors";

const ranges = { 15: "15 minutes", 60: "1 hour", 360: "6 hours", 1440: "24 hours" };

export function OverviewPage() {
  const [linked, setRange] = useParam("minutes", "60");
  const range = Object.hasOwn(ranges, linked) ? linked : "60";
  return (
    <Page title="Overview" actions={<Tabs label="Time range" tabs={ranges} value={range} onChange={setRange} />}>
      <Loaded query={useStats(Number(range))}>
        {(stats) => (
          <div className="page-body">
            <Trouble stats={stats} />
            <LatestRefusal />
            <Activity stats={stats} length={Number(range)} />
            <Section title="Queues and workers">
              <Executors stats={stats} />
            </Section>
            <Section title="Latest runs" aside={<Link href="/runs">Search all runs</Link>}>
              <LatestRuns />
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Trouble({ stats }: { stats: Stats }) {
  const reasons = new Set(stats.members?.flatMap((member) => Object.values(member.trouble ?? {})));
  return [...reasons].map((reason) => (
    <Notice key={reason} tone="failed">
      Some new work is being refused: {reason}
    </Notice>
  ));
}

function LatestRefusal() {
  const latest = useList<Refusal>("/refused-events", "events", { limit: 1 }).data?.[0];
  const now = useNow(0);
  if (!latest || Date.parse(latest.time) < now - day) return null;
  return (
    <Notice tone="waiting" actions={<Link href="/refused-events">See refused events</Link>}>
      The event <code>{latest.event}</code> was refused <Time at={latest.time} />: {latest.reason}
    </Notice>
  );
}

function LatestRuns() {
  return (
    <div className="card listing">
      <Loaded query={useList<Run>("/runs", "runs", { limit: 8 })}>
        {(runs) =>
          runs.length ? (
            <RunsTable runs={runs} />
          ) : (
            <Empty
              icon={Workflow}
              title="Nothing has run yet"
              action={
                <Link href="/flows" className="button">
                  Go to the flows
                </Link>
              }
            >
              Draw or deploy a flow, start it, and watch it here.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
