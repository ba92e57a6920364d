import { Check, CloudAlert, CloudCheck, CloudUpload } from "lucide-react";
import type { Flow } from "../api/types";
import type { DraftKeeper } from "./draft";

const looks = {
  unchanged: [Check, "No changes"],
  saving: [CloudUpload, "Saving…"],
  saved: [CloudCheck, "Draft saved"],
  failed: [CloudAlert, "Not saved"],
  contested: [CloudAlert, "Not saved"],
} as const;

export function SaveState({ draft, live }: { draft: DraftKeeper; live?: Flow | null }) {
  const saving = draft.saving.useValue();
  const [Icon, text] = looks[saving.state];
  return (
    <>
      {live !== undefined && (
        <span className="badge" data-status={live && !live.disabled ? "completed" : undefined}>
          {live ? `Version ${live.live} is ${live.disabled ? "disabled" : "live"}` : "Not published"}
        </span>
      )}
      <span className="row save-state" role="status" aria-label="Draft">
        <Icon aria-hidden />
        {text}
        {saving.state === "saved" && saving.author && ` by ${saving.author}`}
      </span>
    </>
  );
}
