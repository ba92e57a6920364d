import { Background, MarkerType, Panel, Position, ReactFlow, useReactFlow } from "@xyflow/react";
import type { NodeChange, OnConnectEnd } from "@xyflow/react";
import { Trash2, WandSparkles } from "lucide-react";
import { useState, type DragEvent } from "react";
import { classes } from "../lib/format";
import { useKeys } from "../lib/keys";
import { IconButton } from "../ui/Button";
import { Camera, zoomRange } from "./Camera";
import { EdgeLine, type LineEdge } from "./EdgeLine";
import { card, nodeAt } from "./layout";
import { isRemoveKey, paletteDragType, titleOf, type ViewProps } from "./model";
import { NodeCard, type CardNode } from "./NodeCard";
import { useArrangement } from "./useArrangement";

const nodeTypes = { card: NodeCard };
const edgeTypes = { line: EdgeLine };
const arrow = { type: MarkerType.ArrowClosed, width: 14, height: 14, color: "var(--edge)" };

// With sizes given, nothing is measured, so edges are there from the first frame.
const geometry = {
  ...card,
  measured: card,
  handles: [
    { type: "target" as const, position: Position.Top, x: card.width / 2, y: 0, width: 0, height: 0 },
    { type: "source" as const, position: Position.Bottom, x: card.width / 2, y: card.height, width: 0, height: 0 },
  ],
};

export function CardView({ nodes, shape, layout, marks, selected, onSelect, editing }: ViewProps) {
  const flow = useReactFlow();
  const { corners, bounds, isByHand, place, tidy } = useArrangement(shape.ids, layout);
  const [panned, setPanned] = useState(false);
  const [dragging, setDragging] = useState(false);
  const [selectedEdge, selectEdge] = useState("");

  const cards = nodes.map((node): CardNode => {
    const mark = marks.get(node.id) ?? {};
    return {
      ...geometry,
      id: node.id,
      type: "card",
      position: corners.get(node.id) ?? { x: 0, y: 0 },
      selected: node.id === selected,
      ariaLabel: [titleOf(node), mark.status, mark.fault].filter(Boolean).join(", "),
      data: { node, mark },
    };
  });

  const isMoved = (id: string) => corners.get(id) !== layout.corners.get(id);
  const lines = shape.edges.map((edge, i): LineEdge => {
    const id = `${edge.from} ${edge.to} ${i}`;
    const reached = marks.get(edge.to)?.status;
    return {
      id,
      type: "line",
      source: edge.from,
      target: edge.to,
      markerEnd: arrow,
      selectable: Boolean(editing),
      selected: id === selectedEdge && !selected,
      className: classes(`edge-${edge.kind}`, (reached === "pending" || reached === "skipped") && "edge-untaken"),
      data: { edge, route: isMoved(edge.from) || isMoved(edge.to) ? undefined : layout.routes[i] },
    };
  });

  const chosen = lines.find((line) => line.selected)?.data?.edge;
  useKeys((key) => {
    if (key === "Escape") selectEdge("");
    if (chosen && isRemoveKey(key)) editing?.disconnect(chosen);
  });

  // An edit leaves alone a view that someone has set up.
  const held = isByHand || panned;
  function reset() {
    tidy();
    setPanned(false);
  }

  function onNodesChange(changes: NodeChange<CardNode>[]) {
    for (const change of changes) {
      if (change.type === "select" && change.selected) {
        selectEdge("");
        onSelect(change.id);
      } else if (change.type === "position" && change.position) {
        place(change.id, change.position);
        setDragging(Boolean(change.dragging));
      }
    }
  }

  function choose(edge: string) {
    selectEdge(edge);
    onSelect("");
  }

  /** An edge may be let go anywhere on a card, and not only on its dot. */
  const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
    const { clientX, clientY } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    const point = flow.screenToFlowPosition({ x: clientX, y: clientY });
    const other = nodeAt(shape.ids, corners, point);
    if (isValid || !fromHandle || other === undefined || other === fromHandle.nodeId) return;
    if (fromHandle.type === "source") editing?.connect(fromHandle.nodeId, other);
    else editing?.connect(other, fromHandle.nodeId);
  };

  function onDrop(event: DragEvent) {
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const id = editing?.add(event.dataTransfer.getData(paletteDragType));
    if (id) place(id, { x: x - card.width / 2, y: y - card.height / 2 });
  }

  return (
    <ReactFlow
      {...zoomRange}
      className={editing && "editable"}
      nodes={cards}
      edges={lines}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      nodesDraggable={Boolean(editing)}
      nodesConnectable={Boolean(editing)}
      edgesFocusable={Boolean(editing)}
      deleteKeyCode={null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      connectionRadius={40}
      onNodesChange={onNodesChange}
      onEdgesChange={(changes) => {
        for (const change of changes) if (change.type === "select" && change.selected) choose(change.id);
      }}
      onPaneClick={() => choose("")}
      onConnect={({ source, target }) => editing?.connect(source, target)}
      onConnectEnd={onConnectEnd}
      onMove={(gesture) => {
        if (gesture && editing) setPanned(true);
      }}
      isValidConnection={({ source, target }) => source !== target}
      onDrop={onDrop}
    >
      <Background gap={20} color="var(--dots)" />
      <Camera layout={layout} bounds={bounds} held={held} focus={dragging ? undefined : corners.get(selected)}>
        {editing && <IconButton icon={WandSparkles} label="Tidy the layout" disabled={!held} onClick={reset} />}
      </Camera>
      {editing && chosen && (
        <Panel position="top-center" className="camera row edge-tools">
          <span className="clip">
            {chosen.from} → {chosen.to}
          </span>
          <IconButton icon={Trash2} label="Remove the edge" onClick={() => editing.disconnect(chosen)} />
        </Panel>
      )}
    </ReactFlow>
  );
}
