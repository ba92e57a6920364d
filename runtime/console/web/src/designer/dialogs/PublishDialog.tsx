import { useState } from "react";
import { useLocation } from "wouter";
import { postFile } from "../../api/http";
import type { Flow } from "../../api/types";
import { sentence } from "../../lib/format";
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

const nameOf = ({ flow, live }: Flow) => `version ${live} of ${flow}`;

export function PublishDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [, navigate] = useLocation();
  const query = useCandidate(session, session.flow);
  const { text = "", graph, graphs = [], live, lives = [], strangers = [] } = query.data ?? {};
  const target = graph?.flow ?? session.flow;
  const isOwn = target === session.flow;
  const shown = live?.live ?? 0;
  const began = session.draft.base.useValue().version;
  const overtaken = live && shown !== (isOwn ? began : 0) && text !== live.source ? [live] : [];
  const atRisk = [...overtaken, ...strangers];
  // Consent is given for one version, and lapses if yet another goes live.
  const [agreed, setAgreed] = useState<string[]>([]);

  async function publish() {
    // The server holds only the first process of a file to a base, so the later ones are checked here.
    const seen = (flow: string) => lives.find((each) => each.flow === flow)?.live ?? 0;
    const [first = target, ...later] = graphs.map(({ flow }) => flow);
    for (const flow of later) {
      if (((await readLive(flow))?.live ?? 0) !== seen(flow))
        throw new Error(`Another version of ${flow} has gone live.`);
    }
    const { flows } = await postFile<Deployment>("/flows", text, { base: seen(first) });
    const version = flows.find(({ flow }) => flow === target)?.version ?? shown;
    if (isOwn) {
      published(session, version, text);
    } else {
      await startOver(session, await readLive(session.flow));
      navigate(designerPage(target));
    }
    const changed = flows.filter((each) => each.version !== seen(each.flow));
    const news = changed.map((each) => `Version ${each.version} of ${each.flow} is live`);
    return news.join(". ") || `Version ${version} already has this content`;
  }

  const disabled = !graph || atRisk.some((flow) => !agreed.includes(nameOf(flow)));
  return (
    <FormDialog
      wide
      title={`Publish ${target}`}
      submit="Publish"
      {...{ disabled, onClose }}
      danger={atRisk.length > 0}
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
              {atRisk.map((flow) => {
                const name = nameOf(flow);
                return (
                  <Notice key={flow.flow} tone="waiting">
                    {sentence(name)} is live, and this text did not begin from it.{" "}
                    {flow === live
                      ? "Check that no line marked − should stay."
                      : "What it would lose is not shown below."}
                    <label className="row consent">
                      <input
                        type="checkbox"
                        checked={agreed.includes(name)}
                        onChange={({ target }) =>
                          setAgreed(target.checked ? [...agreed, name] : agreed.filter((each) => each !== name))
                        }
                      />
                      Replace {name}
                    </label>
                  </Notice>
                );
              })}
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
