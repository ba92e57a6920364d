import { Braces, Dot } from "lucide-react";
import type { HistoryEvent } from "../api/types";
import { exactTime, fullTime } from "../lib/time";
import { DialogButton } from "../ui/Action";
import { Button } from "../ui/Button";
import { DataSection } from "../ui/Data";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";
import { Facts } from "../ui/Page";
import { Rows } from "../ui/Rows";
import { StatusIcon } from "../ui/Status";
import { describe, subjectOf } from "./describe";
import type { History } from "./queries";
import { statusIn } from "./replay";

interface Props {
  history: History;
  onSelect: (node: string) => void;
  onMore: () => void;
}

export function HistoryList({ history, onSelect, onMore }: Props) {
  return (
    <section className="sheet" aria-label="History">
      <Rows of={history.events}>{(event, i) => <Line key={i} event={event} onSelect={onSelect} />}</Rows>
      {history.more && (
        <div className="load-more">
          <Button onClick={onMore}>Load later events</Button>
        </div>
      )}
    </section>
  );
}

function Line({ event, onSelect }: { event: HistoryEvent } & Pick<Props, "onSelect">) {
  const status = statusIn(event);
  const { time, node, error, detail, worker } = event;
  return (
    <div className="history-row">
      <time className="mono muted" dateTime={time} title={fullTime(time)}>
        {exactTime(time)}
      </time>
      {status ? <StatusIcon status={status} silent still /> : <Dot className="faint" aria-hidden />}
      <span className="clip">
        {node && (
          <button type="button" className="link" onClick={() => onSelect(node)}>
            {subjectOf(event)}
          </button>
        )}
      </span>
      <span className="clip">{describe(event)}</span>
      <span className="clip muted">{error ?? (status === "running" && worker ? `on worker ${worker}` : detail)}</span>
      <DialogButton
        icon={Braces}
        tone="quiet"
        className="square"
        aria-label="Details"
        title="Details"
        dialog={(close) => <Details event={event} onClose={close} />}
      />
    </div>
  );
}

function Details({ event, onClose }: { event: HistoryEvent; onClose: () => void }) {
  return (
    <Dialog title={describe(event)} onClose={onClose}>
      <div className="dialog-body stack">
        <Facts
          of={{ Time: fullTime(event.time), Node: subjectOf(event), Worker: event.worker, Detail: event.detail }}
        />
        {event.error && <Notice tone="failed">{event.error}</Notice>}
        <DataSection title="Input" value={event.input} />
        <DataSection title="Output" value={event.output} />
      </div>
    </Dialog>
  );
}
