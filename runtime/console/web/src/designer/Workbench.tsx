import { useCallback, useMemo } from "react";
import { syntaxOf } from "../api/http";
import type { Fault, Topology } from "../api/types";
import { useKeys } from "../lib/keys";
import { setParams, useParam } from "../lib/url";
import { Tabs } from "../ui/Tabs";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { Problems } from "./Problems";
import type { Session } from "./session";
import { isMachine, ownerOf, topologyOf } from "./source/nodes";
import { get, spanOf, entriesOf } from "./source/tree";
import { TextPane } from "./text/TextPane";
import { useEditing } from "./useEditing";
import { useValidation } from "./useValidation";

const nothing: Topology = { nodes: [], edges: [] };

/** The palette, the canvas, and beside them the forms or the text. */
export function Workbench({ session: { flow, editor } }: { session: Session }) {
  const reading = editor.reading.useValue();
  const { text, root, error } = reading;
  const verdict = useValidation(editor, text);
  const syntax = syntaxOf(text);

  // State machines and BPMN are drawn as the server compiled them, and are changed in the text.
  const drawn = useMemo(() => (root && !isMachine(root) ? topologyOf(root) : undefined), [root]);
  const [shown, show] = useParam("process", flow);
  const compiled = verdict.graphs.find((graph) => graph.flow === shown) ?? verdict.graphs[0];
  const graph = drawn ?? compiled ?? nothing;

  const panels: Record<string, string> = root
    ? { form: "Settings", text: syntax.toUpperCase() }
    : { text: syntax.toUpperCase() };
  const [wanted] = useParam("panel", drawn ? "form" : "text");
  const panel = root && wanted === "form" ? "form" : "text";
  const [selected] = useParam("node");

  const select = useCallback((node: string) => setParams({ node }), []);
  const editing = useEditing(editor, select);
  const editable = drawn && !error ? editing : undefined;

  function pick(id: string) {
    select(id);
    const written = drawn && entriesOf(get(root, "nodes")).find(({ key }) => key.text === ownerOf(id));
    const line = graph.nodes.find((node) => node.id === id)?.line;
    if (written) editor.moveCursor(spanOf(written.key).from);
    else if (line) editor.moveCursor(editor.positionOf({ line, column: 1 }));
  }

  function follow(line: number, position: number) {
    const id = drawn
      ? entriesOf(get(root, "nodes")).find(
          ({ key, value }) => spanOf(key).from <= position && position <= spanOf(value).to,
        )?.key.text
      : graph.nodes.find((node) => node.line === line)?.id;
    if (id !== undefined && id !== selected) select(id);
  }

  function showFault(fault: Fault) {
    const inForm = panel === "form" && editable && fault.node;
    setParams({ node: fault.node ?? "", panel: inForm ? "form" : "text" });
    editor.moveCursor(editor.positionOf(fault));
    requestAnimationFrame(() => editor.focus());
  }

  useKeys((key, event) => {
    if (key !== "a" || !editable) return;
    event.preventDefault();
    document.getElementById("palette-search")?.focus();
  });

  return (
    <div className="split workbench">
      {drawn && <Palette onAdd={editable?.add} />}
      <div className="split-main">
        {!drawn && verdict.graphs.length > 1 && (
          <div className="toolbar">
            <Tabs
              label="Process"
              tabs={Object.fromEntries(verdict.graphs.map((each) => [each.flow, each.flow]))}
              value={compiled?.flow ?? ""}
              onChange={show}
            />
          </div>
        )}
        <Canvas
          graph={graph}
          faults={verdict.faults}
          stale={drawn ? Boolean(error) : verdict.faults.length > 0}
          selected={selected}
          onSelect={pick}
          editing={editable}
        />
        <Problems verdict={verdict} onShow={showFault} />
      </div>
      <aside className="side" data-panel={panel} aria-label="Editor">
        <div className="toolbar">
          <Tabs label="Editor" tabs={panels} value={panel} onChange={(next) => setParams({ panel: next })} />
        </div>
        {panel === "form" ? (
          <Inspector {...{ editor, reading, verdict, graph, selected }} editing={editable} onSelect={pick} />
        ) : (
          <TextPane editor={editor} onCursor={follow} />
        )}
      </aside>
    </div>
  );
}
