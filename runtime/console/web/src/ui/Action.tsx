import { useMutation } from "@tanstack/react-query";
import { useState, type ComponentProps, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { Button } from "./Button";
import { toast } from "./Toasts";

/** A change on the server. It resolves to the news to show, if there is any. */
export type Change = () => Promise<string | undefined>;

/** Makes a change, and then reads everything again: a refusal also means that the page may be stale. */
export function useChange(change: Change) {
  return useMutation({
    mutationFn: change,
    onSuccess(news) {
      if (news) toast(news);
    },
    onSettled: () => void refresh(),
  });
}

type ButtonProps = ComponentProps<typeof Button>;

/** A button for a change that needs no confirmation. */
export function ActionButton({ change, disabled, ...rest }: ButtonProps & { change: Change }) {
  const { mutateAsync, isPending } = useChange(change);
  return <Button {...rest} disabled={disabled || isPending} onClick={() => void mutateAsync().catch(toast)} />;
}

/** A button that opens a dialog. */
export function DialogButton({ dialog, ...rest }: ButtonProps & { dialog: (close: () => void) => ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...rest} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
