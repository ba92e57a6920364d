import type { UseQueryResult } from "@tanstack/react-query";
import { History as HistoryIcon, Pause, Play } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { plural } from "../lib/format";
import { exactTime } from "../lib/time";
import { setParams, useParam } from "../lib/url";
import { useDebounced } from "../lib/useDebounced";
import { Button, IconButton } from "../ui/Button";
import { describe, subjectOf } from "./describe";
import type { History } from "./queries";

/** How many events are replayed; undefined is the present. It reaches the address once the slider rests. */
export function usePosition() {
  const [linked] = useParam("at");
  const [position, setPosition] = useState(/^[1-9]\d*$/.test(linked) ? Number(linked) : undefined);
  const rested = useDebounced(position, 200);
  useEffect(() => setParams({ at: String(rested ?? "") }), [rested]);
  return [position, setPosition] as const;
}

interface Props {
  history: UseQueryResult<History>;
  position?: number;
  onChange: (position?: number) => void;
  onMore: () => void;
}

export function ReplayBar({ history: { data, error, isFetching }, onMore, ...slider }: Props) {
  return (
    <div className="replay">
      {data && <Slider history={data} {...slider} />}
      {(!data || data.more) && (
        <Button icon={HistoryIcon} disabled={isFetching} onClick={onMore}>
          {data ? "Load later events" : "Replay the history"}
        </Button>
      )}
      {!data && <small className="clip">{error?.message}</small>}
    </div>
  );
}

function Slider({
  history: { events },
  position,
  onChange,
}: Pick<Props, "position" | "onChange"> & { history: History }) {
  const [playing, setPlaying] = useState(false);
  const last = events.length;
  const shown = position === undefined ? undefined : events[Math.min(position, last) - 1];
  const text = shown
    ? `${exactTime(shown.time)} · ${[subjectOf(shown), describe(shown)].filter(Boolean).join(": ")}`
    : "The present";

  function go(to?: number) {
    setPlaying(false);
    onChange(to);
  }

  // However long the history, playing it takes at most sixty steps.
  const step = useEffectEvent(() => {
    if (position === undefined || position >= last) go();
    else onChange(Math.min(position + Math.ceil(last / 60), last));
  });
  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(step, 350);
    return () => clearInterval(timer);
  }, [playing]);

  function toggle() {
    if (!playing && !shown) onChange(1);
    setPlaying(!playing);
  }

  return (
    <>
      <IconButton
        icon={playing ? Pause : Play}
        label={playing ? "Stop the replay" : "Play the history"}
        onClick={toggle}
      />
      <input
        type="range"
        aria-label="Replay"
        aria-valuetext={text}
        min={1}
        max={last + 1}
        value={position ?? last + 1}
        onChange={({ target: { valueAsNumber: to } }) => go(to > last ? undefined : to)}
      />
      <small className="clip" title={text}>
        {shown ? text : plural(last, "event")}
      </small>
      <Button disabled={!shown} onClick={() => go()}>
        Now
      </Button>
    </>
  );
}
