import { Ban, CircleCheck, PencilLine } from "lucide-react";

export function FlowBadges({ live, disabled, draft }: { live: number; disabled: boolean; draft?: boolean }) {
  return (
    <span className="row">
      {disabled && (
        <span className="badge" data-status="waiting">
          <Ban aria-hidden /> Disabled
        </span>
      )}
      {!disabled && live > 0 && (
        <span className="badge" data-status="completed">
          <CircleCheck aria-hidden /> Live
        </span>
      )}
      {live === 0 && <span className="badge">Not published</span>}
      {draft && (
        <span className="badge">
          <PencilLine aria-hidden /> Draft
        </span>
      )}
    </span>
  );
}
