import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { classes } from "../lib/format";

interface Props extends ComponentProps<"button"> {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
}

export function Button({ icon: Icon, tone, className, children, ...rest }: Props) {
  return (
    <button type="button" className={classes("button", tone, className)} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }) {
  return <Button tone="quiet" className="square" aria-label={label} title={label} {...rest} />;
}
