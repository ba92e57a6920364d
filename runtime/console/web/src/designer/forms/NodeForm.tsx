import { X } from "lucide-react";
import { useMemo } from "react";
import { toast } from "../../ui/Toasts";
import { useCatalogue } from "../catalogue";
import type { Editor } from "../editor";
import { connect, disconnect, needsOf } from "../source/nodes";
import { renameNode } from "../source/rename";
import { get, keysOf, textOf, type Value } from "../source/tree";
import { Entry } from "./Entry";
import * as settings from "./nodeSettings";
import { scopeOf, useFault } from "./scope";
import { about, code } from "./setting";
import { Group, Settings } from "./Settings";
import { More } from "./ValueField";

const mostNeeds = 30;

interface Props {
  editor: Editor;
  root: Value;
  id: string;
  onRename: (id: string) => void;
}

export function NodeForm({ editor, root, id, onRename }: Props) {
  const scope = scopeOf(editor, root, ["nodes", id]);
  const type = textOf(get(scope.value, "type"));
  const { types, refsOf } = useCatalogue();
  const others = useMemo(() => keysOf(get(root, "nodes")).filter((other) => other !== id), [root, id]);
  const rename = (next: string) => editor.change(renameNode(id, next), () => onRename(next));
  return (
    <>
      <div className="group-body identity">
        <Entry code label="Id" value={id} commit={(next) => rename(next.trim())} />
        <Settings scope={scope} of={[{ ...code("type", "Type"), suggestions: types }]} />
      </div>
      <Group title="What it does" scope={scope} of={settings.workSettings(type, scope.value, refsOf(type))} open />
      <Group title="When it runs" scope={scope} of={settings.conditionSettings} open>
        <Needs editor={editor} id={id} node={scope.value} others={others} />
      </Group>
      <Group title="Retries and timeouts" scope={scope} of={settings.failureSettings(type)} />
      <Group title="For each" scope={scope} of={settings.foreachSettings} />
      <Group title="Repeat" scope={scope} of={settings.repeatSettings(others)} />
      <Group title="Rate and cache" scope={scope} of={settings.limitSettings} />
      <Group title="Compensation" scope={scope} of={settings.undoSettings(types)} />
      <Group title="Name and description" scope={scope} of={about} />
    </>
  );
}

/** The edges into a node, for the keyboard and for graphs too large to drag in. */
function Needs({ editor, id, node, others }: { editor: Editor; id: string; node?: Value; others: string[] }) {
  const needs = new Set(needsOf(node));
  const remove = (from: string) => editor.change(disconnect({ from, to: id, kind: "needs" })).catch(toast);
  return (
    <div className="field" role="group" aria-label="Needs">
      <span className="label">Needs</span>
      {needs.size > 0 && (
        <ul className="row wrap chips">
          {[...needs].slice(0, mostNeeds).map((from) => (
            <li key={from} className="badge">
              <span className="clip">{from}</span>
              <button type="button" aria-label={`Remove the edge from ${from}`} onClick={() => void remove(from)}>
                <X aria-hidden />
              </button>
            </li>
          ))}
        </ul>
      )}
      {needs.size > mostNeeds && <More count={needs.size - mostNeeds} />}
      <Entry
        bare
        label="Add a node that it needs"
        placeholder="The id of an earlier node"
        value=""
        suggestions={others.filter((other) => !needs.has(other))}
        fault={useFault(get(node, "needs"))}
        commit={(from) => editor.change(connect(from.trim(), id))}
      />
    </div>
  );
}
