import { useState, type ReactNode } from "react";

const rowHeight = 34;
const margin = 20;

/** A scrolling list of equal rows that draws only those near the view. */
export function Rows<T>({ of, children }: { of: T[]; children: (row: T, index: number) => ReactNode }) {
  const [top, setTop] = useState(0);
  const screenful = Math.ceil(innerHeight / rowHeight);
  const first = Math.max(0, Math.min(top, of.length - screenful) - margin);
  return (
    <div className="rows" onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowHeight))}>
      <div style={{ height: of.length * rowHeight, paddingTop: first * rowHeight }}>
        {of.slice(first, first + screenful + 2 * margin).map((row, i) => children(row, first + i))}
      </div>
    </div>
  );
}
