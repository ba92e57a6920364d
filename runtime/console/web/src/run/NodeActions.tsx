import { AlarmClock, Radio, Redo2, SkipForward } from "lucide-react";
import { useState } from "react";
import { path } from "../api/http";
import { parseTyped } from "../api/json";
import { useMay } from "../api/queries";
import { isOver, type GraphNode, type Run, type RunNode, type Wait } from "../api/types";
import { DialogButton } from "../ui/Action";
import { FormDialog } from "../ui/Dialog";
import { CodeInput, TextInput } from "../ui/Inputs";
import { command } from "./command";
import { SignalDialog } from "./RunActions";

interface Props {
  run: Run;
  node: GraphNode;
  state: RunNode;
  wait?: Wait;
}

export function NodeActions({ run, node, state: { status }, wait }: Props) {
  if (!useMay("operator") || run.status === "cancelled") return null;
  const { id } = node;
  const skippable = !isOver(run.status) && status !== "completed" && status !== "skipped" && node.type !== "state";
  const timed = wait?.until && ["timer", "backoff", "person"].includes(wait.reason);

  const rerun = (close: () => void) => (
    <FormDialog
      danger
      title={`Rerun from ${id}?`}
      submit="Rerun"
      change={() => command(run.id, path`nodes/${id}/rerun`, `Rerunning from ${id}`)}
      onClose={close}
    >
      <p>
        This node and all that follow it run again, under new task keys, so their effects happen again. Those still open
        are stopped first.
      </p>
    </FormDialog>
  );
  const fire = (close: () => void) => (
    <FormDialog
      title={`Fire the timer of ${id}?`}
      submit="Fire now"
      change={() => command(run.id, path`nodes/${id}/fire`, "The timer fired")}
      onClose={close}
    >
      <p>{wait?.reason === "person" ? "The task falls due now." : "The wait ends now, and the run goes on."}</p>
    </FormDialog>
  );

  return (
    <div className="row wrap">
      {wait?.reason === "signal" && (
        <DialogButton
          icon={Radio}
          tone="primary"
          dialog={(close) => <SignalDialog run={run.id} names={wait.on ?? []} onClose={close} />}
        >
          Send the signal
        </DialogButton>
      )}
      {timed && (
        <DialogButton icon={AlarmClock} dialog={fire}>
          Fire the timer
        </DialogButton>
      )}
      {skippable && (
        <DialogButton icon={SkipForward} dialog={(close) => <SkipDialog run={run.id} node={node} onClose={close} />}>
          Skip
        </DialogButton>
      )}
      {status !== "pending" && !node.undoes && !node.host && (
        <DialogButton icon={Redo2} dialog={rerun}>
          Rerun from here
        </DialogButton>
      )}
    </div>
  );
}

function SkipDialog({ run, node, onClose }: { run: string; node: GraphNode; onClose: () => void }) {
  const [output, setOutput] = useState("");
  const [item, setItem] = useState("");
  const target = item ? `${node.id}[${item}]` : node.id;
  const skip = () =>
    command(run, path`nodes/${target}/skip`, `Skipped ${target}`, { output: parseTyped("The output", output) });
  return (
    <FormDialog danger title={`Skip ${node.id}?`} submit="Skip" change={skip} onClose={onClose}>
      <p>Its work is not done, and the nodes after it go on with the output that you give.</p>
      {node.foreach && (
        <TextInput
          label="Item"
          pattern="\d+"
          hint="The index of one item, from 0. Leave it empty to skip the whole node."
          value={item}
          onChange={setItem}
        />
      )}
      <CodeInput label="Output" placeholder="JSON; null if left empty" value={output} onChange={setOutput} />
    </FormDialog>
  );
}
