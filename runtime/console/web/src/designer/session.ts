import { useQuery } from "@tanstack/react-query";
import { cache } from "../api/cache";
import { optional, readFlow } from "../api/queries";
import type { Flow } from "../api/types";
import { toast } from "../ui/Toasts";
import { DraftKeeper, readDraft } from "./draft";
import { Editor } from "./editor";
import { templates } from "./templates";

/** The editing of one flow. */
export interface Session {
  flow: string;
  editor: Editor;
  draft: DraftKeeper;
}

// A session whose text could not be saved outlives its page, so that coming back finds the text.
const sessions = new Map<string, Session>();

addEventListener("beforeunload", (event) => {
  if ([...sessions.values()].some(({ draft }) => draft.unsaved)) event.preventDefault();
});

/** Reads a flow's live version. There is none if the flow is unknown, or has only drafts and trials. */
export const readLive = (flow: string) => optional(readFlow(flow));

export const useLive = (flow: string) =>
  useQuery({ queryKey: ["live", flow], queryFn: () => readLive(flow), gcTime: 0 });

/** Opens a flow's draft, or else its live version, or else a new flow. */
export async function openSession(flow: string): Promise<Session> {
  const left = sessions.get(flow);
  if (left?.draft.unsaved) return left;

  const [live, stored] = await Promise.all([readLive(flow), readDraft(flow)]);
  const start = { version: live?.live ?? 0, text: live?.source ?? templates.nodes(flow) };
  const editor = new Editor(stored?.text ?? start.text);
  const base = stored && stored.base !== live?.live ? { version: stored.base } : start;
  await editor.settle();
  const session = { flow, editor, draft: new DraftKeeper(flow, editor, base, stored) };
  sessions.set(flow, session);
  return session;
}

export async function leaveSession({ flow, editor, draft }: Session) {
  await editor.settle();
  await draft.save();
  if (draft.unsaved) toast(new Error(`The draft of “${flow}” is not saved. Open it again in this tab to save it.`));
}

/** Goes on from the text that was just published. */
export function published({ flow, draft }: Session, version: number, text: string) {
  cache.setQueryData<Flow | null>(["live", flow], (old) => old && { ...old, live: version, source: text });
  void draft.rebase({ version, text });
}

/** Drops the draft, and goes on from a live version. */
export function startOver({ flow, editor, draft }: Session, live: Flow | null) {
  editor.replace(live?.source ?? templates.nodes(flow));
  return draft.rebase({ version: live?.live ?? 0, text: editor.text });
}
