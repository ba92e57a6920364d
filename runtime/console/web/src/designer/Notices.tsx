import type { Flow } from "../api/types";
import { sentence } from "../lib/format";
import { DialogButton } from "../ui/Action";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { ChangesDialog } from "./dialogs/ChangesDialog";
import { RivalDialog } from "./dialogs/RivalDialog";
import { startOver, type Session } from "./session";

/** Tells of what keeps the draft from being saved, or would make publishing it undo someone's work. */
export function Notices({ session, live }: { session: Session; live?: Flow | null }) {
  const { draft } = session;
  const saving = draft.saving.useValue();
  const base = draft.base.useValue();

  if (saving.state === "contested") {
    const { rival } = saving;
    const compare = (
      <DialogButton dialog={(close) => <RivalDialog session={session} rival={rival} onClose={close} />}>
        Compare and choose
      </DialogButton>
    );
    return (
      <Notice tone="waiting" actions={compare}>
        {rival.author || "Someone else"} has saved another draft of this flow. Yours is not saved until you choose one.
      </Notice>
    );
  }
  if (saving.state === "failed") {
    return (
      <Notice tone="failed" actions={<Button onClick={() => void draft.save()}>Try again</Button>}>
        The draft is not saved. {sentence(saving.error.message)}
      </Notice>
    );
  }
  if (!live || live.live === base.version) return null;
  const action =
    saving.state === "unchanged" ? (
      <Button onClick={() => void startOver(session, live)}>Load version {live.live}</Button>
    ) : (
      <DialogButton dialog={(close) => <ChangesDialog session={session} onClose={close} />}>Compare</DialogButton>
    );
  return (
    <Notice tone="waiting" actions={action}>
      Version {live.live} is live now, and this text began {base.version ? `from version ${base.version}` : "before it"}
      .
    </Notice>
  );
}
