import { Trash2, X } from "lucide-react";
import { useMemo } from "react";
import type { Topology } from "../api/types";
import { titleOf, type Editing } from "../graph/model";
import { TypeIcon } from "../graph/TypeIcon";
import { IconButton } from "../ui/Button";
import { Notice } from "../ui/Notice";
import type { Editor, Reading } from "./editor";
import { FlowForm } from "./forms/FlowForm";
import { NodeForm } from "./forms/NodeForm";
import { FaultsContext, scopeOf } from "./forms/scope";
import { ownerOf } from "./source/nodes";
import { get, keysOf, textOf } from "./source/tree";
import type { Verdict } from "./useValidation";

interface Props {
  editor: Editor;
  reading: Reading;
  verdict: Verdict;
  graph: Topology;
  selected: string;
  editing?: Editing;
  onSelect: (id: string) => void;
}

/** The form of the selected node, or with none selected, that of the flow. */
export function Inspector({ editor, reading: { root, error }, verdict, graph, selected, editing, onSelect }: Props) {
  const { faults, current } = verdict;
  const placed = useMemo(
    () => (current ? faults.map((fault): [number, string] => [editor.positionOf(fault), fault.message]) : []),
    [editor, faults, current],
  );
  if (error || !root) return <Notice tone="waiting">The forms are back once the text can be read. {error}</Notice>;

  const id = ownerOf(selected);
  const node = editing && graph.nodes.find((each) => each.id === id);
  // A node keeps its place when it is renamed, and so its form keeps the focus.
  const place = node ? keysOf(get(root, "nodes")).indexOf(id) : "flow";
  return (
    <FaultsContext value={placed}>
      <div key={place} className="inspector">
        <header className="row">
          <TypeIcon type={node?.type ?? "flow"} />
          <div className="node-text">
            <h2 className="clip">{node ? titleOf(node) : textOf(get(root, "flow"))}</h2>
            <small>{node ? "Node" : "Flow"}</small>
          </div>
          {node && <IconButton icon={Trash2} label="Remove the node" onClick={() => editing.remove(id)} />}
          {node && <IconButton icon={X} label="Back to the flow's settings" onClick={() => onSelect("")} />}
        </header>
        {node ? (
          <NodeForm editor={editor} root={root} id={id} onRename={onSelect} />
        ) : (
          <FlowForm scope={scopeOf(editor, root)} />
        )}
      </div>
    </FaultsContext>
  );
}
