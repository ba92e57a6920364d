import { path } from "../api/http";
import type { Run } from "../api/types";
import { DialogButton } from "../ui/Action";
import { FormDialog } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { useFields } from "../ui/useFields";
import { command } from "./command";

/** The triggers that lead out of a state machine's state. */
export function Transitions({ run }: { run: Run }) {
  if (!run.triggers?.length) return null;
  return (
    <Section title="Transitions">
      <div className="row wrap">
        {run.triggers.map((trigger) => (
          <DialogButton
            key={trigger}
            dialog={(close) => <TransitionDialog run={run.id} trigger={trigger} onClose={close} />}
          >
            {trigger}
          </DialogButton>
        ))}
      </div>
    </Section>
  );
}

function TransitionDialog({ run, trigger, onClose }: { run: string; trigger: string; onClose: () => void }) {
  const data = useFields(undefined, "Data");
  const send = () => command(run, path`transitions/${trigger}`, `Took the transition ${trigger}`, data.read());
  return (
    <FormDialog title={`Take the transition ${trigger}?`} submit="Take it" change={send} onClose={onClose}>
      {data.inputs}
    </FormDialog>
  );
}
