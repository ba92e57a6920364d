import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { path, post } from "../api/http";
import { useFlow, useVersion } from "../api/queries";
import type { Plan, Run } from "../api/types";
import { count, sentence } from "../lib/format";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Select, type Option } from "../ui/Inputs";
import { Notice } from "../ui/Notice";
import { Facts } from "../ui/Page";
import { Loaded } from "../ui/States";
import { command } from "./command";

interface Props {
  run: Run;
  onClose: () => void;
}

const title = "Migrate to another version";

export function MigrateDialog({ run, onClose }: Props) {
  const flow = useFlow(run.flow);
  const live = flow.data?.live;
  const others = (flow.data?.versions ?? [])
    .map(({ version }) => version)
    .filter((version) => version !== run.version)
    .sort((a, b) => b - a);
  const [chosen, choose] = useState<number>();
  const version = chosen ?? others.find((other) => other === live) ?? others[0];
  if (version === undefined) {
    return (
      <Dialog title={title} onClose={onClose}>
        <div className="dialog-body">
          <Loaded query={flow}>
            {() => <p>This flow has only the version that the run is on. Publish another first.</p>}
          </Loaded>
        </div>
      </Dialog>
    );
  }
  const options = others.map((other): Option => [String(other), `Version ${other}${other === live ? " (live)" : ""}`]);
  return <Migration run={run} version={version} options={options} onChoose={choose} onClose={onClose} />;
}

const some = (ids: string[] = []) =>
  ids.slice(0, 12).join(", ") + (ids.length > 12 ? ` and ${count(ids.length - 12)} more` : "");

function Migration({
  run,
  version,
  options,
  onChoose,
  onClose,
}: Props & { version: number; options: Option[]; onChoose: (version: number) => void }) {
  const [targets, setTargets] = useState(new Map<string, string>());
  const before = new Set(Object.keys(run.nodes ?? {}));
  const after = new Set(useVersion(run.flow, version).data?.graph?.nodes.map((node) => node.id));
  const fresh = [...after].filter((id) => !before.has(id));
  const renamed = fresh.length ? [...before].filter((id) => !after.has(id)) : [];

  const body = { version, mapping: Object.fromEntries([...targets].filter(([, to]) => to)) };
  const plan = useQuery({
    queryKey: ["plan", run.id, body],
    queryFn: () => post<Plan>(path`/runs/${run.id}/migrate`, { ...body, dry_run: true }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  return (
    <FormDialog
      danger
      title={title}
      submit="Migrate"
      disabled={!plan.isSuccess || plan.isPlaceholderData}
      change={() => command(run.id, "migrate", `Migrated to version ${version}`, body)}
      onClose={onClose}
    >
      <Select
        label={`From version ${run.version} to`}
        options={options}
        value={String(version)}
        onChange={(text) => {
          setTargets(new Map());
          onChoose(Number(text));
        }}
      />
      {renamed.map((id) => (
        <Select
          key={id}
          label={`${id} becomes`}
          options={[["", "Nothing: drop it"], ...fresh]}
          value={targets.get(id) ?? ""}
          onChange={(to) => setTargets(new Map(targets).set(id, to))}
        />
      ))}
      {plan.error && <Notice tone="failed">{sentence(plan.error.message)}</Notice>}
      {plan.isSuccess && (
        <Facts
          of={{
            Kept: some(Object.values(plan.data.kept ?? {})) || "No node has begun",
            Added: some(plan.data.added ?? []),
            Dropped: some(plan.data.dropped ?? []),
          }}
        />
      )}
    </FormDialog>
  );
}
