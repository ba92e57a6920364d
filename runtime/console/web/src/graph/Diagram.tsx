import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import type { Topology } from "../api/types";
import { useKeys } from "../lib/keys";
import { CardView } from "./CardView";
import { layeredLayout } from "./layered";
import { isLarge, shapeOf, type Shape } from "./layout";
import type { Mark, ViewProps } from "./model";
import { PaintedView } from "./PaintedView";
import { routedLayout } from "./routed";
import { useFocusTrail } from "./useFocusTrail";

interface Props extends Pick<ViewProps, "selected" | "onSelect" | "editing"> {
  graph: Topology;
  marks?: Map<string, Mark>;
}

const unmarked = new Map<string, Mark>();

/** Draws a flow: as cards if it is small, and painted on a canvas if it is large. */
export function Diagram({ graph, marks = unmarked, ...rest }: Props) {
  // The text is equal while the topology is, so editing a parameter or polling a run lays nothing out.
  const topology = useMemo(() => JSON.stringify(shapeOf(graph)), [graph]);
  const { shape, layout } = useMemo(() => {
    const shape = JSON.parse(topology) as Shape;
    return { shape, layout: isLarge(shape) ? layeredLayout(shape) : routedLayout(shape) };
  }, [topology]);

  useKeys((key) => {
    if (key === "Escape") rest.onSelect("");
  });

  const trail = useFocusTrail(rest.selected);

  const View = isLarge(shape) ? PaintedView : CardView;
  return (
    <div className="diagram" role="group" aria-label="Graph" {...trail}>
      <ReactFlowProvider>
        <View nodes={graph.nodes} shape={shape} layout={layout} marks={marks} {...rest} />
      </ReactFlowProvider>
    </div>
  );
}
