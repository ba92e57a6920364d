import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";
import { startOver, useLive, type Session } from "../session";
import { SourceView } from "../text/SourceView";

export function ChangesDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const query = useLive(session.flow);
  const { text } = session.editor.reading.useValue();
  const live = query.data;

  function discard() {
    void startOver(session, live ?? null);
    toast("The draft is discarded. Undo brings it back.");
    onClose();
  }

  return (
    <Dialog wide title={live ? `Changes from version ${live.live}` : "Changes"} onClose={onClose}>
      <div className="dialog-body stack">
        <Loaded query={query}>
          {(loaded) =>
            text === loaded?.source ? (
              <p className="muted">The text is the same as the live version.</p>
            ) : (
              <>
                {!loaded && <p className="muted">No version is live, so all of this is new.</p>}
                <SourceView label="Changes" text={text} since={loaded?.source} />
              </>
            )
          }
        </Loaded>
      </div>
      <footer>
        <Button tone="danger" disabled={live === undefined || text === live?.source} onClick={discard}>
          Discard the draft
        </Button>
        <Button data-autofocus onClick={onClose}>
          Back
        </Button>
      </footer>
    </Dialog>
  );
}
