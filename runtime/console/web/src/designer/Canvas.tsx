import { MousePointerClick } from "lucide-react";
import { useMemo } from "react";
import type { Fault, Topology } from "../api/types";
import { Diagram } from "../graph/Diagram";
import type { Editing, Mark } from "../graph/model";
import { sentence } from "../lib/format";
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
  const empty = graph.nodes.length === 0;
  return (
    <div className="canvas">
      <Diagram graph={graph} marks={marks} {...rest} />
      {empty && rest.editing && (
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
