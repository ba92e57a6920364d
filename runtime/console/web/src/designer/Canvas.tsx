import { MousePointerClick } from "lucide-react";
import { useMemo, type DragEvent } from "react";
import type { Fault, Topology } from "../api/types";
import { Diagram } from "../graph/Diagram";
import { isRemoveKey, paletteDragType, type Editing, type Mark } from "../graph/model";
import { sentence } from "../lib/format";
import { useKeys } from "../lib/keys";
import { Empty } from "../ui/States";

interface Props {
  graph: Topology;
  faults: Fault[];
  /** Whether the graph is that of an earlier text. */
  stale: boolean;
  selected: string;
  onSelect: (id: string) => void;
  editing?: Editing;
}

export function Canvas({ graph, faults, stale, ...rest }: Props) {
  const marks = useMemo(
    () =>
      new Map<string, Mark>(faults.toReversed().map(({ node = "", message }) => [node, { fault: sentence(message) }])),
    [faults],
  );
  const { editing, selected } = rest;
  useKeys((key, event) => {
    // In a form, these keys are too easily meant for a box that has just lost the focus.
    if (selected && isRemoveKey(key) && !(event.target as Element).closest(".inspector")) editing?.remove(selected);
  });

  // Cards take a drop where it falls. A painted graph leaves it to this, and to the layout.
  function onDrop(event: DragEvent) {
    if (!event.defaultPrevented) editing?.add(event.dataTransfer.getData(paletteDragType));
  }
  function onDragOver(event: DragEvent) {
    if (editing && event.dataTransfer.types.includes(paletteDragType)) event.preventDefault();
  }

  const empty = graph.nodes.length === 0;
  return (
    <div className="canvas" onDragOver={onDragOver} onDrop={onDrop}>
      <Diagram graph={graph} marks={marks} {...rest} />
      {empty && editing && (
        <Empty icon={MousePointerClick} title="Add the first node">
          Drag one here from the palette, or click it. Then drag from the dot under a node to the node that follows it.
        </Empty>
      )}
      {stale && (
        <span className="badge canvas-note" data-status="waiting">
          {empty ? "The flow is drawn once its text has no problems" : "Drawn from the last text that could be read"}
        </span>
      )}
    </div>
  );
}
