import type { Items } from "../api/types";
import { count } from "../lib/format";

export const describeItems = ({ done, failed, total }: Items) =>
  `${count(done)} / ${count(total)}${failed ? `, ${count(failed)} failed` : ""}`;

export function Progress({ items }: { items: Items }) {
  const share = (n: number) => ({ width: `${(100 * n) / Math.max(items.total, 1)}%` });
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label="Items"
      aria-valuemax={items.total}
      aria-valuenow={items.done}
      aria-valuetext={describeItems(items)}
    >
      <span data-status="completed" style={share(items.done)} />
      {items.failed > 0 && <span data-status="failed" style={share(items.failed)} />}
    </div>
  );
}
