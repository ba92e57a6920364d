import { CircleAlert, CircleCheck, X } from "lucide-react";
import { createStore } from "../lib/store";
import { sentence } from "../lib/format";
import { IconButton } from "./Button";

interface Toast {
  id: number;
  message: string;
  failed: boolean;
}

const toasts = createStore<Toast[]>([]);
let lastID = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

/** Tells of a success or an error, briefly. */
export function toast(news: string | Error) {
  const id = ++lastID;
  const failed = news instanceof Error;
  toasts.set([...toasts.get().slice(-2), { id, failed, message: sentence(failed ? news.message : news) }]);
  setTimeout(() => dismiss(id), failed ? 10_000 : 4000);
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {toasts.useValue().map(({ id, message, failed }) => (
        <div key={id} className="toast" data-status={failed ? "failed" : "completed"}>
          {failed ? <CircleAlert aria-hidden /> : <CircleCheck aria-hidden />}
          <span>{message}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
