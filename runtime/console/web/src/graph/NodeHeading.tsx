import type { GraphNode } from "../api/types";
import { PanelHeading } from "../ui/Page";
import { titleOf } from "./model";
import { TypeIcon } from "./TypeIcon";

export function NodeHeading({ node, onClose }: { node: GraphNode; onClose: () => void }) {
  const subtitle = [node.name && node.id, node.type, node.foreach && "for each item"].filter(Boolean).join(" · ");
  return (
    <PanelHeading icon={<TypeIcon type={node.type} />} title={titleOf(node)} subtitle={subtitle} onClose={onClose} />
  );
}
