import type { Draft } from "../../api/types";
import { fullTime } from "../../lib/time";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import type { Session } from "../session";
import { SourceView } from "../text/SourceView";

export function RivalDialog({ session, rival, onClose }: { session: Session; rival: Draft; onClose: () => void }) {
  const { text } = session.editor.reading.useValue();
  const choose = (winner: "theirs" | "mine") => () => {
    void session.draft.resolve(rival, winner);
    onClose();
  };
  return (
    <Dialog wide title="Two drafts" onClose={onClose}>
      <div className="dialog-body stack">
        <p className="muted">
          {rival.author || "Someone else"} saved theirs{rival.updated_at && ` on ${fullTime(rival.updated_at)}`}. Lines
          with − are only in theirs, and lines with + only in yours. To keep both, copy their lines into your text, and
          then overwrite.
        </p>
        <SourceView label="Changes" text={text} since={rival.text} />
      </div>
      <footer>
        <Button data-autofocus onClick={onClose}>
          Back
        </Button>
        <Button onClick={choose("theirs")}>Take theirs</Button>
        <Button tone="danger" onClick={choose("mine")}>
          Overwrite theirs
        </Button>
      </footer>
    </Dialog>
  );
}
