import {
  Ban,
  CircleArrowRight,
  CircleCheck,
  CircleDashed,
  CirclePause,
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

export function StatusIcon({ status }: { status: Status }) {
  const Icon = icons[status];
  return <Icon className="status-icon" data-status={status} role="img" aria-label={status} aria-hidden={false} />;
}

export function StatusBadge({ status }: { status: Status }) {
  const Icon = icons[status];
  return (
    <span className="badge" data-status={status}>
      <Icon className="status-icon" data-status={status} aria-hidden />
      {sentence(status)}
    </span>
  );
}
