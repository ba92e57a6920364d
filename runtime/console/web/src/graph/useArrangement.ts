import type { Rect } from "@xyflow/react";
import { useState } from "react";
import { card, type Layout, type Point } from "./layout";

const gap = 48;

function boundsOf(corners: Point[]): Rect {
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) + card.width - x, height: Math.max(...ys) + card.height - y };
}

interface ByHand {
  ids: string[];
  /** These outlast their nodes, so that undo puts a node back where it was. */
  corners: Map<string, Point>;
}

/** Gives each new node a place: that of the node it replaces, if it was renamed, or else one under the rest. */
function extend(before: ByHand, ids: string[]): ByHand {
  const corners = new Map(before.corners);
  for (const [i, id] of ids.entries()) {
    if (corners.has(id)) continue;
    const old = before.ids[i] ?? id;
    const placed = ids.flatMap((each) => corners.get(each) ?? []);
    const { x, y, width, height } = boundsOf(placed.length ? placed : [{ x: 0, y: 0 }]);
    const below = { x: x + (width - card.width) / 2, y: y + height + gap };
    corners.set(id, (ids.includes(old) ? undefined : corners.get(old)) ?? below);
  }
  return { ids, corners };
}

/** Where the cards are. They follow the layout until one is placed by hand; from then on none moves by itself. */
export function useArrangement(ids: string[], layout: Layout) {
  const [byHand, setByHand] = useState<ByHand>();
  if (byHand && byHand.ids !== ids) setByHand(extend(byHand, ids));
  const corners = byHand?.corners ?? layout.corners;
  const placed = byHand ? ids.flatMap((id) => corners.get(id) ?? []) : [];
  return {
    corners,
    bounds: placed.length ? boundsOf(placed) : undefined,
    isByHand: Boolean(byHand),
    place: (id: string, corner: Point) => setByHand({ ids, corners: new Map(corners).set(id, corner) }),
    tidy: () => setByHand(undefined),
  };
}
