import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, foldGutter, foldKeymap, indentOnInput } from "@codemirror/language";
import { lintGutter, lintKeymap, type Diagnostic } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Text } from "@codemirror/state";
import { highlightActiveLine, highlightActiveLineGutter, keymap } from "@codemirror/view";
import type { Fault } from "../../api/types";
import { sentence } from "../../lib/format";
import { languageOf, look } from "./look";

const language = new Compartment();

const followSyntax = EditorState.transactionExtender.of(({ docChanged, newDoc, startState }) => {
  const wanted = languageOf(newDoc.sliceString(0, 200));
  return docChanged && wanted !== language.get(startState) ? { effects: language.reconfigure(wanted) } : null;
});

export const editableState = (text: string) =>
  EditorState.create({
    doc: text,
    extensions: [
      lintGutter(),
      look("Flow file"),
      language.of(languageOf(text)),
      followSyntax,
      history(),
      foldGutter(),
      indentOnInput(),
      bracketMatching(),
      highlightActiveLine(),
      highlightActiveLineGutter(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...foldKeymap, ...lintKeymap, indentWithTab]),
    ],
  });

/** The position of a line and column, where the server counts characters and JavaScript counts UTF-16 units. */
export function positionOf(text: Text, { line, column }: Pick<Fault, "line" | "column">): number {
  const { from, text: content } = text.line(Math.min(Math.max(line, 1), text.lines));
  const before = Array.from(content.slice(0, 2 * column)).slice(0, Math.max(column - 1, 0));
  return from + before.join("").length;
}

export function diagnosticOf(text: Text, fault: Fault): Diagnostic {
  const from = positionOf(text, fault);
  const rest = text.sliceString(from, Math.min(text.lineAt(from).to, from + 200));
  const [token = ""] = /^"[^"]*"|^(\$\{[^}]*\}|:\S|[^\s:,\]}])+/.exec(rest) ?? [];
  return { from, to: from + token.length, severity: "error", message: sentence(fault.message) };
}
