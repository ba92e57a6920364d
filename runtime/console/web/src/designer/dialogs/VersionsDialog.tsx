import { useState } from "react";
import { useVersion } from "../../api/queries";
import type { Flow } from "../../api/types";
import { RollbackDialog } from "../../flows/RollbackDialog";
import { VersionList } from "../../flows/VersionList";
import { DialogButton } from "../../ui/Action";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/States";
import type { Session } from "../session";
import { SourceView } from "../text/SourceView";

export function VersionsDialog({ session, live, onClose }: { session: Session; live: Flow; onClose: () => void }) {
  const before = live.versions?.findLast(({ version, trial }) => version < live.live && !trial);
  const [chosen, choose] = useState(before?.version ?? live.live);
  const query = useVersion(live.flow, chosen);
  const isLive = chosen === live.live;

  function edit() {
    session.editor.replace(query.data?.source ?? "");
    onClose();
  }

  return (
    <Dialog wide title="Versions" onClose={onClose}>
      <div className="dialog-body versions">
        <VersionList flow={live} chosen={chosen} onChoose={choose} />
        <div className="stack grow">
          <p className="muted">
            {isLive ? "This version is live." : `What would change from version ${live.live}, which is live.`}
          </p>
          <Loaded query={query}>
            {({ source = "" }) => <SourceView label="Version" text={source} since={isLive ? undefined : live.source} />}
          </Loaded>
        </div>
      </div>
      <footer>
        <Button data-autofocus disabled={!query.data} onClick={edit}>
          Copy into the draft
        </Button>
        <DialogButton
          tone="danger"
          disabled={isLive}
          dialog={(close) => <RollbackDialog flow={live.flow} version={chosen} onClose={close} />}
        >
          {chosen > live.live ? "Go" : "Roll back"} to version {chosen}
        </DialogButton>
      </footer>
    </Dialog>
  );
}
