import { useState } from "react";
import { useVersion } from "../../api/queries";
import type { Flow } from "../../api/types";
import { RollbackDialog } from "../../flows/RollbackDialog";
import { DialogButton } from "../../ui/Action";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/States";
import { Time } from "../../ui/Time";
import type { Session } from "../session";
import { SourceView } from "../text/SourceView";

export function VersionsDialog({ session, live, onClose }: { session: Session; live: Flow; onClose: () => void }) {
  const versions = live.versions?.toReversed() ?? [];
  const before = versions.find(({ version, trial }) => version < live.live && !trial);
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
        <nav aria-label="Versions">
          {versions.map(({ version, deployed_at, actor, trial }) => (
            <button key={version} type="button" aria-current={version === chosen} onClick={() => choose(version)}>
              <span className="row">
                <strong className="grow">Version {version}</strong>
                {trial && <span className="badge">Trial</span>}
                {version === live.live && (
                  <span className="badge" data-status="completed">
                    Live
                  </span>
                )}
              </span>
              <small className="clip">
                <Time at={deployed_at} /> {actor && `by ${actor}`}
              </small>
            </button>
          ))}
        </nav>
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
