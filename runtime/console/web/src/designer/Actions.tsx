import { FlaskConical, GitCompareArrows, History, Redo2, Rocket, Undo2 } from "lucide-react";
import type { Flow } from "../api/types";
import { DialogButton } from "../ui/Action";
import { IconButton } from "../ui/Button";
import { ChangesDialog } from "./dialogs/ChangesDialog";
import { PublishDialog } from "./dialogs/PublishDialog";
import { TrialDialog } from "./dialogs/TrialDialog";
import { VersionsDialog } from "./dialogs/VersionsDialog";
import type { Session } from "./session";

export function Actions({ session, live }: { session: Session; live?: Flow | null }) {
  const { editor } = session;
  return (
    <>
      <IconButton icon={Undo2} label="Undo" disabled={!editor.canUndo.useValue()} onClick={editor.undo} />
      <IconButton icon={Redo2} label="Redo" disabled={!editor.canRedo.useValue()} onClick={editor.redo} />
      <DialogButton
        icon={History}
        className="minor"
        title="Versions"
        disabled={!live}
        dialog={(close) => live && <VersionsDialog session={session} live={live} onClose={close} />}
      >
        Versions
      </DialogButton>
      <DialogButton
        icon={GitCompareArrows}
        className="minor"
        title="Changes"
        dialog={(close) => <ChangesDialog session={session} onClose={close} />}
      >
        Changes
      </DialogButton>
      <DialogButton icon={FlaskConical} dialog={(close) => <TrialDialog session={session} onClose={close} />}>
        Trial run
      </DialogButton>
      <DialogButton
        icon={Rocket}
        tone="primary"
        dialog={(close) => <PublishDialog session={session} onClose={close} />}
      >
        Publish
      </DialogButton>
    </>
  );
}
