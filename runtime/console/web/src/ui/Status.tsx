import {
  Ban,
  CircleArrowRight,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CirclePlay,
  CircleX,
  Clock,
  Hourglass,
  LoaderCircle,
} from "lucide-react";
import type { Status } from "../api/types";
import { sentence } from "../lib/format";

const icons = {
  pending: CircleDashed,
  queued: Clock,
  running: LoaderCircle,
  waiting: Hourglass,
  paused: CirclePause,
  completed: CircleCheck,
  failed: CircleX,
  skipped: CircleArrowRight,
  cancelled: Ban,
};

interface IconProps {
  status: Status;
  /** Hides it from screen readers, where the text beside it says the same. */
  silent?: boolean;
  /** Stops the spinner, for what ran in the past. */
  still?: boolean;
}

export function StatusIcon({ status, silent = false, still }: IconProps) {
  const Icon = still && status === "running" ? CirclePlay : icons[status];
  return <Icon className="status-icon" data-status={status} role="img" aria-label={status} aria-hidden={silent} />;
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span className="badge" data-status={status}>
      <StatusIcon status={status} silent />
      {sentence(status)}
    </span>
  );
}
