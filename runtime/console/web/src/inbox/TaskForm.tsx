import { AlarmClock, Check } from "lucide-react";
import { useState } from "react";
import { path, post } from "../api/http";
import type { InboxItem } from "../api/types";
import { splitList } from "../lib/format";
import { minute, useNow } from "../lib/time";
import { useRun } from "../run/queries";
import { ActionButton, DialogButton, useChange } from "../ui/Action";
import { Button } from "../ui/Button";
import { DataSection } from "../ui/Data";
import { FormDialog } from "../ui/Dialog";
import { Select, TextInput } from "../ui/Inputs";
import { Facts } from "../ui/Page";
import { Time } from "../ui/Time";
import { toast } from "../ui/Toasts";
import { useFields } from "../ui/useFields";
import { usePerson } from "./person";

export const candidatesOf = ({ assignee, users = [], groups = [] }: InboxItem) =>
  assignee || [...users, ...groups.map((group) => `${group} (group)`)].join(", ") || "Anyone";

export function Due({ at }: { at: string }) {
  if (Date.parse(at) > useNow(minute)) return <Time at={at} />;
  return (
    <span className="badge" data-status="failed" title={at}>
      <AlarmClock aria-hidden /> Overdue
    </span>
  );
}

type Act = (action: string, news: string, body?: object) => Promise<string>;

export function TaskForm({ task, onDone }: { task: InboxItem; onDone?: () => void }) {
  const me = usePerson();
  const form = useFields(task.form, "Output");
  const act: Act = async (action, news, body) => {
    await post(path`/inbox/${task.id}/${action}`, { user: me.name, ...body });
    if (action === "complete") onDone?.();
    return news;
  };
  const { mutateAsync, isPending } = useChange(() => act("complete", "The task is completed", { output: form.read() }));
  const sendTo = (to: string) => act("complete", `Sent the run to ${to}`, { output: form.read(), to });

  return (
    <div className="stack">
      {task.description && <p className="prose">{task.description}</p>}
      <Facts of={{ For: candidatesOf(task), Due: task.due_at && <Due at={task.due_at} /> }} />
      <div className="row wrap">
        {task.assignee ? (
          <ActionButton change={() => act("release", "Released")}>Release</ActionButton>
        ) : (
          <ActionButton
            disabled={!me.name}
            title={me.name ? undefined : "Give your name in the inbox first"}
            change={() => act("claim", "The task is yours")}
          >
            Claim
          </ActionButton>
        )}
        <DialogButton dialog={(close) => <ReassignDialog act={act} onClose={close} />}>Reassign</DialogButton>
      </div>
      <DataSection title="Details" value={task.data ?? undefined} />
      <form
        className="stack task-form"
        onSubmit={(event) => {
          event.preventDefault();
          // A toast outlives this form, which goes away if someone else was first.
          mutateAsync().catch(toast);
        }}
      >
        {form.inputs}
        <div className="row wrap">
          <Button type="submit" icon={Check} tone="primary" disabled={isPending}>
            Complete
          </Button>
          <DialogButton dialog={(close) => <SendDialog task={task} send={sendTo} onClose={close} />}>
            Send to another step
          </DialogButton>
        </div>
      </form>
    </div>
  );
}

function ReassignDialog({ act, onClose }: { act: Act; onClose: () => void }) {
  const [assignee, setAssignee] = useState("");
  const [groups, setGroups] = useState("");
  const body = { assignee: assignee.trim(), groups: splitList(groups) };
  return (
    <FormDialog
      title="Reassign the task"
      submit="Reassign"
      disabled={!body.assignee && !body.groups.length}
      change={() => act("reassign", "Reassigned", body)}
      onClose={onClose}
    >
      <TextInput label="To a person" value={assignee} onChange={setAssignee} />
      <TextInput
        label="To groups"
        hint="Separated by commas. They replace the present candidates."
        value={groups}
        onChange={setGroups}
      />
    </FormDialog>
  );
}

function SendDialog({
  task,
  send,
  onClose,
}: {
  task: InboxItem;
  send: (to: string) => Promise<string>;
  onClose: () => void;
}) {
  const [to, setTo] = useState("");
  const others = Object.keys(useRun(task.run).data?.nodes ?? {}).filter((id) => id !== task.node);
  return (
    <FormDialog
      danger
      title="Send the run to another step?"
      submit="Complete and send"
      change={() => send(to)}
      onClose={onClose}
    >
      <p>
        The form is submitted as it is filled in now. The run then goes back to an earlier step, or on past the steps
        between.
      </p>
      <Select label="Step" required options={[["", "Choose…"], ...others]} value={to} onChange={setTo} />
    </FormDialog>
  );
}
