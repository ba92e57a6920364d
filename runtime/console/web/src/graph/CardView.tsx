import { Background, MarkerType, Position, ReactFlow, useReactFlow, type NodeChange } from "@xyflow/react";
import { WandSparkles } from "lucide-react";
import { useState, type DragEvent } from "react";
import { classes } from "../lib/format";
import { IconButton } from "../ui/Button";
import { Camera, zoomRange } from "./Camera";
import { EdgeLine, type LineEdge } from "./EdgeLine";
import { card } from "./layout";
import { paletteDragType, titleOf, type Pins, type ViewProps } from "./model";
import { NodeCard, type CardNode } from "./NodeCard";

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
  const [pins, setPins] = useState<Pins>(new Map());
  const [selectedEdge, selectEdge] = useState("");

  const cards = nodes.map((node): CardNode => {
    const mark = marks.get(node.id) ?? {};
    return {
      ...geometry,
      id: node.id,
      type: "card",
      position: pins.get(node.id) ?? layout.corners.get(node.id) ?? { x: 0, y: 0 },
      selected: node.id === selected,
      ariaLabel: [titleOf(node), mark.status, mark.fault].filter(Boolean).join(", "),
      data: { node, mark },
    };
  });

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
      selected: id === selectedEdge,
      className: classes(`edge-${edge.kind}`, (reached === "pending" || reached === "skipped") && "edge-untaken"),
      data: { edge, route: pins.has(edge.from) || pins.has(edge.to) ? undefined : layout.routes[i] },
    };
  });

  function onNodesChange(changes: NodeChange<CardNode>[]) {
    for (const change of changes) {
      if (change.type === "select" && change.selected) {
        selectEdge("");
        onSelect(change.id);
      } else if (change.type === "position" && change.position) {
        setPins(new Map(pins).set(change.id, change.position));
      }
    }
  }

  function choose(edge: string) {
    selectEdge(edge);
    onSelect("");
  }

  function onDrop(event: DragEvent) {
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const id = editing?.add(event.dataTransfer.getData(paletteDragType));
    if (id) setPins(new Map(pins).set(id, { x: x - card.width / 2, y: y - card.height / 2 }));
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
      deleteKeyCode={editing ? ["Delete", "Backspace"] : null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      connectionRadius={60}
      onNodesChange={onNodesChange}
      onEdgesChange={(changes) => {
        for (const change of changes) if (change.type === "select" && change.selected) choose(change.id);
      }}
      onPaneClick={() => choose("")}
      onConnect={({ source, target }) => editing?.connect(source, target)}
      isValidConnection={({ source, target }) => source !== target}
      onDelete={(gone) =>
        editing?.remove(
          gone.nodes.map((node) => node.id),
          gone.edges.flatMap((line) => line.data?.edge ?? []),
        )
      }
      onDragOver={(event) => {
        if (editing && event.dataTransfer.types.includes(paletteDragType)) event.preventDefault();
      }}
      onDrop={onDrop}
    >
      <Background gap={20} color="var(--dots)" />
      <Camera
        layout={layout}
        held={pins.size > 0}
        focus={pins.has(selected) ? undefined : layout.corners.get(selected)}
      >
        {editing && (
          <IconButton
            icon={WandSparkles}
            label="Tidy the layout"
            disabled={pins.size === 0}
            onClick={() => setPins(new Map())}
          />
        )}
      </Camera>
    </ReactFlow>
  );
}
