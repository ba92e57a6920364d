import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const icons = { failed: CircleAlert, waiting: TriangleAlert, running: Info };

interface Props {
  tone: keyof typeof icons;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, actions, children }: Props) {
  const Icon = icons[tone];
  return (
    <div className="notice" data-status={tone} role={tone === "running" ? "note" : "alert"}>
      <Icon aria-hidden />
      <div className="notice-text">{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}
