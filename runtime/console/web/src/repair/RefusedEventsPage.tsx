import { MailCheck } from "lucide-react";
import { useList } from "../api/queries";
import type { Refusal } from "../api/types";
import { sentence } from "../lib/format";
import { fullTime } from "../lib/time";
import { useParam } from "../lib/url";
import { FlowLink } from "../runs/RunsTable";
import { DataSection } from "../ui/Data";
import { Notice } from "../ui/Notice";
import { Page, PanelHeading } from "../ui/Page";
import { Empty, Listing } from "../ui/States";
import { Table, type Column } from "../ui/Table";
import { Time } from "../ui/Time";

export function RefusedEventsPage() {
  const query = useList<Refusal>("/refused-events", "events", {});
  const [selected, select] = useParam("event");
  const shown = query.data?.find(({ id }) => id === selected);
  const columns: Column<Refusal>[] = [
    {
      title: "Event",
      width: "24%",
      cell: ({ id, event }) => (
        <button type="button" className="link" onClick={() => select(id)}>
          {event}
        </button>
      ),
    },
    { title: "Flow", width: "20%", cell: ({ flow }) => flow && <FlowLink flow={flow} /> },
    {
      title: "Reason",
      cell: ({ reason }) => (
        <span className="muted" title={reason}>
          {sentence(reason)}
        </span>
      ),
    },
    { title: "Received", width: 96, numeric: true, cell: ({ time }) => <Time at={time} /> },
  ];
  return (
    <Page title="Refused events">
      <div className="split">
        <div className="page-body split-main">
          <Listing
            query={query}
            empty={
              <Empty icon={MailCheck} title="No refused events">
                An event that is malformed, or does not fit a flow’s inputs, is kept here with the reason. It blocks
                nothing.
              </Empty>
            }
          >
            {(events) => (
              <Table
                label="Refused events"
                columns={columns}
                rows={events}
                rowKey={({ id }) => id}
                selected={selected}
              />
            )}
          </Listing>
        </div>
        {shown && (
          <aside className="panel" aria-label="Event">
            <PanelHeading title={shown.event} subtitle={fullTime(shown.time)} onClose={() => select("")} />
            <Notice tone="failed">{sentence(shown.reason)}</Notice>
            <DataSection title="Data" value={shown.data} />
          </aside>
        )}
      </div>
    </Page>
  );
}
