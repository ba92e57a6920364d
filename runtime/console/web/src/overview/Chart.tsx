import { useState, type KeyboardEvent } from "react";
import { clockTime } from "../lib/time";
import type { Period } from "./periods";

interface Series {
  name: string;
  colour: string;
  of: (period: Period) => number | undefined;
}

interface Props {
  title: string;
  periods: Period[];
  /** Drawn over one another, so the tallest comes first. */
  series: Series[];
  format: (value: number) => string;
}

/** The least round, even number that is no less than the peak. */
function ceiling(peak: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= peak) ?? 10);
}

/** A bar chart. The pointer, or the arrow keys, read out a bar. */
export function Chart({ title, periods, series, format }: Props) {
  const [active, setActive] = useState<number>();
  const peak = Math.max(...series.flatMap(({ of }) => periods.map((period) => of(period) ?? 0)));
  const top = ceiling(peak);
  const last = periods.length - 1;
  const read = active === undefined ? undefined : periods[active];
  const show = (value?: number) => (value === undefined ? "–" : format(value));

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "ArrowLeft") setActive(Math.max((active ?? last) - 1, 0));
    if (key === "ArrowRight") setActive(Math.min((active ?? last) + 1, last));
  }

  return (
    <figure className="card chart" aria-label={title}>
      <h2 className="minor">{title}</h2>
      <figcaption className="legend" aria-live="polite">
        {series.map(({ name, colour, of }) => (
          <span key={name}>
            <i style={{ background: colour }} /> {name} {read && <strong>{show(of(read))}</strong>}
          </span>
        ))}
        {read && <span className="push">{clockTime(read.start)}</span>}
      </figcaption>
      <div className="scale" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{peak > 0 && format(value)}</span>
        ))}
      </div>
      <div
        className="plot"
        role="img"
        aria-label={`${title}: at most ${format(peak)}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onFocus={() => setActive(active ?? last)}
        onBlur={() => setActive(undefined)}
        onPointerLeave={() => setActive(undefined)}
      >
        {periods.map((period, i) => (
          <div key={period.start} data-active={i === active} onPointerEnter={() => setActive(i)}>
            {series.map(({ name, colour, of }) => {
              const value = of(period);
              return value ? <i key={name} style={{ background: colour, height: `${(100 * value) / top}%` }} /> : null;
            })}
          </div>
        ))}
        {peak === 0 && <small>None in this time</small>}
      </div>
      <div className="times" aria-hidden>
        {[0, Math.ceil(last / 2), last].map((i) => (
          <span key={i}>{clockTime(periods[i]?.start ?? 0)}</span>
        ))}
      </div>
    </figure>
  );
}
