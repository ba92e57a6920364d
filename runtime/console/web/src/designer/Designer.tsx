import { useEffect } from "react";
import { useKeys } from "../lib/keys";
import { flowPage, useParam } from "../lib/url";
import { Page } from "../ui/Page";
import { Actions } from "./Actions";
import { Notices } from "./Notices";
import { SaveState } from "./SaveState";
import { leaveSession, useLive, type Session } from "./session";
import { Trial } from "./Trial";
import { Workbench } from "./Workbench";

export function Designer({ session }: { session: Session }) {
  const { flow, editor, draft } = session;
  const live = useLive(flow).data;
  const [trial] = useParam("trial");

  useEffect(() => () => void leaveSession(session), [session]);

  useKeys((key, event) => {
    const save = () => void editor.settle().then(draft.save);
    const keys = { "mod+z": editor.undo, "mod+shift+z": editor.redo, "mod+y": editor.redo, "mod+s": save };
    const action = new Map(Object.entries(keys)).get(key);
    if (!action || trial) return;
    event.preventDefault();
    action();
  });

  const trail: [string, string][] = [["Flows", "/flows"]];
  if (live) trail.push([flow, flowPage(flow)]);
  return (
    <Page
      title={live ? "Edit" : flow}
      trail={trail}
      badges={<SaveState draft={draft} live={live} />}
      actions={<Actions session={session} live={live} />}
    >
      <Notices session={session} live={live} />
      {trial ? <Trial id={trial} /> : <Workbench session={session} />}
    </Page>
  );
}
