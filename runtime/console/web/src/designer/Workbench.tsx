import { useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { syntaxOf } from "../api/http";
import type { Fault, Topology } from "../api/types";
import { sentence } from "../lib/format";
import { useKeys } from "../lib/keys";
import { setParams, useParam } from "../lib/url";
import { Tabs } from "../ui/Tabs";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { compiledPlaces, writtenPlaces } from "./places";
import { Problems } from "./Problems";
import type { Session } from "./session";
import { Side } from "./Side";
import { isMachine, topologyOf } from "./source/nodes";
import { TextPane } from "./text/TextPane";
import { useEditing } from "./useEditing";
import { graphOf, useValidation } from "./useValidation";

const nothing: Topology = { nodes: [], edges: [] };

const select = (node: string) => setParams({ node });

/** The palette, the canvas, and beside them the forms or the text. */
export function Workbench({ session: { flow, editor } }: { session: Session }) {
  const reading = editor.reading.useValue();
  const { text, root, error } = reading;
  const verdict = useValidation(editor, text);
  const syntax = syntaxOf(text);

  // State machines and BPMN are drawn as the server compiled them, and are changed in the text.
  // So is YAML that the server reads and the browser's stricter reader does not.
  const lax = error !== undefined && verdict.faults.length === 0 && verdict.current;
  const drawn = useMemo(() => (root && !isMachine(root) && !lax ? topologyOf(root) : undefined), [root, lax]);
  const [shown, show] = useParam("process", flow);
  const compiled = graphOf(verdict.graphs, shown);
  const graph = drawn ?? compiled ?? nothing;
  const places = () => (drawn && root ? writtenPlaces(root) : compiledPlaces(editor, graph));

  const panels = { ...(syntax !== "xml" && { form: "Settings" }), text: syntax.toUpperCase() };
  const [opening] = useState(drawn ? "form" : "text");
  const [wanted] = useParam("panel", opening);
  const panel = wanted === "form" && panels.form ? "form" : "text";
  const [selected] = useParam("node");

  const editing = useEditing(editor, select);
  const editable = drawn && !error ? editing : undefined;

  function pick(id: string) {
    select(id);
    const position = places().positionOf(id);
    if (position !== undefined) editor.moveCursor(position);
  }

  function follow(line: number, position: number) {
    const id = places().nodeAt(line, position);
    if (id !== undefined && id !== selected) select(id);
  }

  /** Goes to the box of a form that shows the fault, or else to its line. */
  function showFault(fault: Fault) {
    flushSync(() => select(fault.node ?? ""));
    const notes = [...document.querySelectorAll(".inspector .fault")];
    const note = notes.find(({ textContent }) => textContent === sentence(fault.message));
    const box = note?.closest(".field")?.querySelector<HTMLElement>("[aria-invalid]");
    if (!box) flushSync(() => setParams({ panel: "text" }));
    editor.moveCursor(editor.positionOf(fault));
    (box ?? editor).focus();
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
      <Side panel={panel}>
        <div className="toolbar">
          <Tabs label="Editor" tabs={panels} value={panel} onChange={(next) => setParams({ panel: next })} />
        </div>
        {panel === "form" ? (
          <Inspector {...{ editor, reading, verdict, graph, selected }} editing={editable} onSelect={pick} />
        ) : (
          <TextPane editor={editor} onCursor={follow} />
        )}
      </Side>
    </div>
  );
}
