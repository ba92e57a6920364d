import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { Layers, TriangleAlert } from "lucide-react";
import type { GraphNode } from "../api/types";
import { sentence } from "../lib/format";
import { describeItems, Progress } from "../ui/Progress";
import { StatusIcon } from "../ui/Status";
import { titleOf, type Mark } from "./model";
import { TypeIcon } from "./TypeIcon";

export type CardNode = Node<{ node: GraphNode; mark: Mark }, "card">;

function subtitle(node: GraphNode, { status, items, note, fault }: Mark): string {
  if (fault) return fault;
  if (items) return describeItems(items);
  return (status ? [sentence(status), note] : [node.type, node.ref]).filter(Boolean).join(" · ");
}

export function NodeCard({ data: { node, mark }, isConnectable }: NodeProps<CardNode>) {
  const text = subtitle(node, mark);
  return (
    <div className="node-card" data-status={mark.fault ? "failed" : mark.status}>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} />
      <TypeIcon type={node.type} />
      <div className="node-text">
        <strong className="clip" title={titleOf(node)}>
          {titleOf(node)}
        </strong>
        <small className="clip" title={text}>
          {text}
        </small>
        {mark.items && <Progress items={mark.items} />}
      </div>
      {mark.status && <StatusIcon status={mark.status} />}
      {mark.fault && <TriangleAlert className="status-icon" aria-hidden />}
      {node.foreach && !mark.status && !mark.fault && <Layers className="faint" aria-label="For each item" />}
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
    </div>
  );
}
