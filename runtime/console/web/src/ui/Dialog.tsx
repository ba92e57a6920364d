import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { createPortal } from "react-dom";
import { classes } from "../lib/format";
import { useChange, type Change } from "./Action";
import { Button, IconButton } from "./Button";
import { Notice } from "./Notice";

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>("input, select, textarea, [data-autofocus]")?.focus();
    return () => opener?.focus();
  }, []);
  return createPortal(
    <dialog ref={ref} className={classes("dialog", wide && "wide")} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>,
    document.body,
  );
}

interface FormProps extends Props {
  submit: string;
  danger?: boolean;
  disabled?: boolean;
  change: Change;
}

/** Asks before a change. It stays open, with the reason, if the change is refused. */
export function FormDialog({ submit, danger, disabled, change, children, ...dialog }: FormProps) {
  const { mutate, error, isPending } = useChange(change);
  return (
    <Dialog {...dialog}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          mutate(undefined, { onSuccess: dialog.onClose });
        }}
      >
        <div className="dialog-body stack">
          {children}
          {error && <Notice tone="failed">{error.message}</Notice>}
        </div>
        <footer>
          <Button onClick={dialog.onClose} data-autofocus>
            Back
          </Button>
          <Button type="submit" tone={danger ? "danger" : "primary"} disabled={disabled || isPending}>
            {submit}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
