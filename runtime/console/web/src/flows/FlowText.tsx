import { GitCompare } from "lucide-react";
import { useVersion } from "../api/queries";
import type { Flow } from "../api/types";
import { SourceView } from "../designer/text/SourceView";
import { useParam } from "../lib/url";
import { Select, type Option } from "../ui/Inputs";
import { Empty, Loaded } from "../ui/States";

/** A version's file, or how it differs from another's. */
export function FlowText({ flow, compared }: { flow: Flow; compared: boolean }) {
  return (
    <section className="page-body" aria-label={compared ? "Changes" : "Source"}>
      {compared ? <Changes flow={flow} /> : <SourceView label="The flow's file" text={flow.source ?? ""} />}
    </section>
  );
}

function Changes({ flow }: { flow: Flow }) {
  const others = (flow.versions ?? []).map(({ version }) => version).filter((version) => version !== flow.version);
  const [linked, choose] = useParam("since");
  const since =
    others.find((version) => version === Number(linked)) ??
    others.findLast((version) => version < flow.version) ??
    others[0];
  if (since === undefined) return <Empty icon={GitCompare} title="There is no other version to compare with" />;
  const options = others.toReversed().map((version): Option => [String(version), `Version ${version}`]);
  return (
    <>
      <div className="filters">
        <Select label="Compared with" options={options} value={String(since)} onChange={choose} />
      </div>
      <Difference flow={flow} since={since} />
    </>
  );
}

function Difference({ flow, since }: { flow: Flow; since: number }) {
  return (
    <Loaded query={useVersion(flow.flow, since)}>
      {(earlier) => <SourceView label="The difference" text={flow.source ?? ""} since={earlier.source} />}
    </Loaded>
  );
}
