import { CircleCheck, Inbox, UserRound } from "lucide-react";
import type { Params } from "../api/http";
import { useList } from "../api/queries";
import type { InboxItem } from "../api/types";
import { useParam } from "../lib/url";
import { FlowLink, RunLink } from "../runs/RunsTable";
import { TextInput } from "../ui/Inputs";
import { Facts, Page, PanelHeading } from "../ui/Page";
import { Empty, Listing, Loaded } from "../ui/States";
import { Table, type Column } from "../ui/Table";
import { Tabs } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { useCommitted } from "../ui/useCommitted";
import { claim, usePerson } from "./person";
import { candidatesOf, Due, TaskForm } from "./TaskForm";
import { useTask } from "./queries";

const views = { ours: "For me and my groups", mine: "Mine", groups: "My groups’", all: "Everyone’s" };

export function InboxPage() {
  const me = usePerson();
  const [view, setView] = useParam("view", me.name || me.groups.length ? "ours" : "all");
  const [selected, select] = useParam("task");
  const filter = {
    user: view === "ours" || view === "mine" ? me.name : "",
    group: view === "ours" || view === "groups" ? me.groups : [],
  };
  return (
    <Page title="Inbox">
      <div className="split">
        <div className="split-main">
          <div className="toolbar">
            <Tabs label="Whose tasks" tabs={views} value={view} onChange={setView} />
          </div>
          <div className="page-body">
            {!me.verified && <WhoAmI name={me.name} groups={me.groups} />}
            {view === "all" || filter.user || filter.group.length ? (
              <Tasks filter={filter} selected={selected} onSelect={select} />
            ) : (
              <Empty icon={UserRound} title={me.verified ? "Your token names no groups" : "Say who you are"}>
                {!me.verified && "Fill in your name and groups above to see the tasks that are for you."}
              </Empty>
            )}
          </div>
        </div>
        {selected && <TaskPanel key={selected} id={selected} onClose={() => select("")} />}
      </div>
    </Page>
  );
}

function WhoAmI({ name, groups }: { name: string; groups: string[] }) {
  const nameInput = useCommitted(name, (text) => claim("name", text));
  const groupsInput = useCommitted(groups.join(", "), (text) => claim("groups", text));
  return (
    <div className="filters">
      <TextInput label="Your name" placeholder="For the history" {...nameInput} />
      <TextInput label="Your groups" placeholder="Separated by commas" {...groupsInput} />
    </div>
  );
}

function Tasks({ filter, selected, onSelect }: { filter: Params; selected: string; onSelect: (id: string) => void }) {
  const columns: Column<InboxItem>[] = [
    {
      title: "Task",
      width: "25%",
      cell: ({ id, name }) => (
        <button type="button" className="link" onClick={() => onSelect(id)}>
          {name}
        </button>
      ),
    },
    { title: "Flow", cell: ({ flow }) => <FlowLink flow={flow} /> },
    { title: "Run", cell: ({ run, key, node }) => <RunLink id={run} businessKey={key} node={node} /> },
    { title: "For", cell: candidatesOf },
    { title: "Due", width: 112, cell: ({ due_at }) => (due_at ? <Due at={due_at} /> : "–") },
    { title: "Opened", width: 86, numeric: true, cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  return (
    <Listing
      query={useList<InboxItem>("/inbox", "items", filter)}
      empty={
        <Empty icon={Inbox} title="No open tasks">
          A task appears here when a run reaches a step that needs a person.
        </Empty>
      }
    >
      {(items) => <Table label="Tasks" columns={columns} rows={items} rowKey={({ id }) => id} selected={selected} />}
    </Listing>
  );
}

function TaskPanel({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useTask(id);
  const task = query.data;
  return (
    <aside className="panel" aria-label="Task">
      <PanelHeading title={task?.name ?? "Task"} subtitle={task?.flow ?? ""} onClose={onClose} />
      {task && <Facts of={{ Run: <RunLink id={task.run} businessKey={task.key} node={task.node} /> }} />}
      <Loaded query={query}>
        {(open) =>
          open ? (
            <TaskForm task={open} onDone={onClose} />
          ) : (
            <Empty icon={CircleCheck} title="This task is no longer open">
              Someone has completed it, or its run has moved on.
            </Empty>
          )
        }
      </Loaded>
    </aside>
  );
}
