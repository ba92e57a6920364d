import { useQuery } from "@tanstack/react-query";
import { Lock } from "lucide-react";
import { Link } from "wouter";
import { flowPage } from "../lib/url";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { readDraft } from "./draft";
import { readLive } from "./session";
import { SourceView } from "./text/SourceView";

const reason = "Changing a flow needs a token with the deployer role.";

/** What a link to the designer shows to someone who could save nothing there: the draft, to read. */
export function ReadOnly({ flow }: { flow?: string }) {
  return (
    <Page title={flow ?? "New flow"} trail={[["Flows", "/flows"]]}>
      {flow === undefined ? <Refusal /> : <Draft flow={flow} />}
    </Page>
  );
}

function Refusal({ flow }: { flow?: string }) {
  return (
    <Empty icon={Lock} title="You cannot edit flows" action={flow && <Link href={flowPage(flow)}>See the flow</Link>}>
      {reason}
    </Empty>
  );
}

function Draft({ flow }: { flow: string }) {
  const query = useQuery({ queryKey: ["draft", flow], queryFn: () => Promise.all([readDraft(flow), readLive(flow)]) });
  return (
    <Loaded query={query}>
      {([draft, live]) =>
        draft ? (
          <>
            <Notice tone="running" actions={live && <Link href={flowPage(flow)}>See the flow</Link>}>
              This is a draft by {draft.author}
              {live && `, compared with version ${live.live}`}. {reason}
            </Notice>
            <div className="page-body">
              <SourceView label="The draft" text={draft.text} since={live?.source} />
            </div>
          </>
        ) : (
          <Refusal flow={live?.flow} />
        )
      }
    </Loaded>
  );
}
