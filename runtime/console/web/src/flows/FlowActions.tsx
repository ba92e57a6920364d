import { Ban, PencilLine, Play, Power, Undo2 } from "lucide-react";
import { Link } from "wouter";
import { path, post } from "../api/http";
import { useMay } from "../api/queries";
import type { Flow } from "../api/types";
import { designerPage } from "../lib/url";
import { ActionButton, DialogButton } from "../ui/Action";
import { FormDialog } from "../ui/Dialog";
import { RollbackDialog } from "./RollbackDialog";
import { StartDialog } from "./StartDialog";

export function FlowActions({ flow: { flow, version, live, disabled, graph } }: { flow: Flow }) {
  const deployer = useMay("deployer");
  if (!useMay("operator") && !deployer) return null;

  async function turn(way: "enable" | "disable") {
    await post(path`/flows/${flow}/${way}`);
    return `The flow is ${way}d`;
  }
  const disable = (close: () => void) => (
    <FormDialog danger title={`Disable ${flow}?`} submit="Disable" change={() => turn("disable")} onClose={close}>
      <p>No new run starts until it is enabled again, whether by a trigger or by a request. Open runs go on.</p>
    </FormDialog>
  );

  return (
    <>
      {deployer && version !== live && (
        <DialogButton icon={Undo2} dialog={(close) => <RollbackDialog flow={flow} version={version} onClose={close} />}>
          {version < live ? "Roll back to this version" : "Make this version live"}
        </DialogButton>
      )}
      {disabled ? (
        <ActionButton icon={Power} change={() => turn("enable")}>
          Enable
        </ActionButton>
      ) : (
        <DialogButton icon={Ban} dialog={disable}>
          Disable
        </DialogButton>
      )}
      {deployer && (
        <Link href={designerPage(flow)} className="button">
          <PencilLine aria-hidden /> Edit
        </Link>
      )}
      <DialogButton
        icon={Play}
        tone="primary"
        disabled={disabled}
        dialog={(close) => <StartDialog flow={flow} version={version} inputs={graph?.inputs} onClose={close} />}
      >
        Run
      </DialogButton>
    </>
  );
}
