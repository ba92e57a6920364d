import { ArrowUpFromDot, Ban, Pause, Play, Radio, RotateCw } from "lucide-react";
import { useId, useState } from "react";
import { path } from "../api/http";
import { parseTyped } from "../api/json";
import { useIdentity, useMay, useVersion } from "../api/queries";
import { isOver, type Run } from "../api/types";
import { ActionButton, DialogButton } from "../ui/Action";
import { FormDialog } from "../ui/Dialog";
import { CodeInput, TextInput } from "../ui/Inputs";
import { command, retryRun } from "./command";
import { MigrateDialog } from "./MigrateDialog";

export function RunActions({ run }: { run: Run }) {
  const operator = useMay("operator");
  const me = useIdentity().data?.name;
  const signals = useVersion(run.flow, run.version).data?.graph?.signals ?? [];
  const { id, status } = run;
  if (isOver(status)) return null;
  if (!operator) return me && me === run.initiator && <EndButton run={id} verb="Withdraw" />;
  const faulted = status === "failed" || Object.values(run.nodes ?? {}).some((node) => node.status === "failed");
  return (
    <>
      {faulted && (
        <ActionButton icon={RotateCw} tone="primary" change={() => retryRun(id)}>
          Retry
        </ActionButton>
      )}
      {status === "running" && (
        <ActionButton icon={Pause} change={() => command(id, "pause", "Paused")}>
          Pause
        </ActionButton>
      )}
      {status === "paused" && (
        <ActionButton icon={Play} tone="primary" change={() => command(id, "resume", "Resumed")}>
          Resume
        </ActionButton>
      )}
      <DialogButton icon={Radio} dialog={(close) => <SignalDialog run={id} names={signals} onClose={close} />}>
        Signal
      </DialogButton>
      <DialogButton icon={ArrowUpFromDot} dialog={(close) => <MigrateDialog run={run} onClose={close} />}>
        Migrate
      </DialogButton>
      <EndButton run={id} verb="Cancel" />
    </>
  );
}

function EndButton({ run, verb }: { run: string; verb: "Cancel" | "Withdraw" }) {
  const dialog = (close: () => void) => (
    <FormDialog
      danger
      title={`${verb} this run?`}
      submit={`${verb} the run`}
      change={() => command(run, verb.toLowerCase(), "The run is being cancelled")}
      onClose={close}
    >
      <p>
        Its open nodes and child runs stop, and completed nodes that have a compensation are undone. A cancelled run
        cannot be resumed or retried.
      </p>
    </FormDialog>
  );
  return (
    <DialogButton icon={Ban} dialog={dialog}>
      {verb}
    </DialogButton>
  );
}

export function SignalDialog({ run, names, onClose }: { run: string; names: string[]; onClose: () => void }) {
  const [name, setName] = useState(names[0] ?? "");
  const [data, setData] = useState("");
  const list = useId();
  const send = () => command(run, path`signals/${name}`, `Sent the signal ${name}`, parseTyped("The data", data));
  return (
    <FormDialog title="Send a signal" submit="Send" change={send} onClose={onClose}>
      <TextInput
        label="Name"
        required
        list={list}
        hint="The run keeps a signal until a node waits for it."
        value={name}
        onChange={setName}
      />
      <datalist id={list}>
        {names.map((known) => (
          <option key={known} value={known} />
        ))}
      </datalist>
      <CodeInput label="Data" placeholder="JSON" value={data} onChange={setData} />
    </FormDialog>
  );
}
