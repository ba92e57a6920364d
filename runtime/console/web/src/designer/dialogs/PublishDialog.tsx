import { useState } from "react";
import { useLocation } from "wouter";
import { postFile } from "../../api/http";
import { designerPage } from "../../lib/url";
import { FormDialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Notice";
import { Loaded } from "../../ui/States";
import { published, readLive, startOver, type Session } from "../session";
import { SourceView } from "../text/SourceView";
import { Faults } from "./Faults";
import { useCandidate } from "./useCandidate";

export interface Deployment {
  flows: { flow: string; version: number }[];
}

export function PublishDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [, navigate] = useLocation();
  const query = useCandidate(session);
  const { text = "", graph, graphs = [], live } = query.data ?? {};
  const target = graph?.flow ?? session.flow;
  const isOwn = target === session.flow;
  const shown = live?.live ?? 0;
  const began = session.draft.base.useValue().version;
  const overtaken = shown !== (isOwn ? began : 0) && text !== live?.source;
  // Consent is given for one version, and lapses if yet another goes live.
  const [replacing, setReplacing] = useState<number>();

  async function publish() {
    // The server holds only the first process of a file to a base, so a later one is checked here.
    const isFirst = graph === graphs[0];
    if (!isFirst && ((await readLive(target))?.live ?? 0) !== shown) throw new Error("Another version has gone live.");
    const { flows } = await postFile<Deployment>("/flows", text, { base: isFirst ? shown : undefined });
    const version = flows.find(({ flow }) => flow === target)?.version ?? shown;
    if (isOwn) {
      published(session, version, text);
    } else {
      await startOver(session, await readLive(session.flow));
      navigate(designerPage(target));
    }
    return version === shown
      ? `Version ${version} already has this content`
      : `Version ${version} of ${target} is live`;
  }

  const disabled = !graph || (overtaken && replacing !== shown);
  return (
    <FormDialog
      wide
      title={`Publish ${target}`}
      submit="Publish"
      {...{ disabled, onClose }}
      danger={overtaken}
      change={publish}
    >
      <Loaded query={query}>
        {({ faults }) =>
          faults.length > 0 ? (
            <Faults faults={faults} />
          ) : (
            <>
              {!isOwn && (
                <Notice tone="running">
                  The text defines “{target}”, so that is what is published. “{session.flow}” stays as it is.
                </Notice>
              )}
              {overtaken && (
                <Notice tone="waiting">
                  Version {shown} is live, and this text did not begin from it. Check that no line marked − should stay.
                  <label className="row consent">
                    <input
                      type="checkbox"
                      checked={replacing === shown}
                      onChange={(event) => setReplacing(event.target.checked ? shown : undefined)}
                    />
                    Replace version {shown}
                  </label>
                </Notice>
              )}
              <p className="muted">
                {!live
                  ? "This is the first version. Its triggers begin to fire at once."
                  : text === live.source
                    ? `The text is the same as version ${shown}.`
                    : `These are the changes from version ${shown}. New runs use them; open runs stay on their versions.`}
                {graphs.length > 1 && ` The file publishes ${graphs.map(({ flow }) => flow).join(", ")}.`}
              </p>
              <SourceView label="Changes" text={text} since={live?.source} />
            </>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
