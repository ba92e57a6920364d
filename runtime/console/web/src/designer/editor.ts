import { isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import type { EditorState, StateCommand, Transaction, TransactionSpec } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { syntaxOf } from "../api/http";
import type { Fault } from "../api/types";
import { createStore } from "../lib/store";
import { parse } from "./source/parse";
import type { Edit } from "./source/splice";
import type { Source, Value } from "./source/tree";
import { diagnosticOf, editableState, positionOf } from "./text/editing";

/** A text, once it has been parsed. */
export interface Reading {
  text: string;
  /** What the last text that parsed says. BPMN is read by the server alone. */
  root?: Value;
  error?: string;
}

const typingPause = 120;
const ownStep = isolateHistory.of("full");

/** The text of a flow. The canvas, the forms and the text pane all change it, so they share one history. */
export class Editor {
  readonly reading = createStore<Reading>({ text: "" });
  readonly canUndo = createStore(false);
  readonly canRedo = createStore(false);
  onChange?: () => void;

  private state: EditorState;
  private pane?: { view: EditorView; onCursor: (line: number, position: number) => void };
  private queue: Promise<unknown> = Promise.resolve();
  private pause?: number;

  constructor(text: string) {
    this.state = editableState(text);
  }

  get text() {
    return this.state.doc.toString();
  }

  /** Resolves once every change so far has been made and read. */
  readonly settle = () => this.inTurn(() => this.read());

  /** Makes an edit as one step of the history, and calls `then` before anything is drawn. A refused edit changes nothing. */
  change(edit: Edit, then?: () => void): Promise<void> {
    return this.inTurn(async () => {
      const source = await this.source();
      const changes = this.state.changes(edit(source));
      const text = changes.apply(this.state.doc).toString();
      if (text === source.text) return;
      const root = await parse(text).catch((error: unknown) => {
        throw new Error(`This would break the file, so make it in the text. ${(error as Error).message}`);
      });
      if (this.text !== source.text) throw new Error("The text changed meanwhile. Try again.");
      this.update({ changes, annotations: ownStep });
      this.reading.set({ text, root });
      then?.();
    });
  }

  replace(text: string) {
    this.update({ changes: { from: 0, to: this.state.doc.length, insert: text }, annotations: ownStep });
    void this.settle();
  }

  readonly undo = () => this.run(undo);
  readonly redo = () => this.run(redo);

  /** Marks the faults that the server found in a text, unless that text has been changed since. */
  mark(text: string, faults: Fault[]) {
    if (text !== this.text) return;
    const diagnostics = faults.map((fault) => diagnosticOf(this.state.doc, fault));
    this.update(setDiagnostics(this.state, diagnostics));
  }

  readonly positionOf = (place: Pick<Fault, "line" | "column">) => positionOf(this.state.doc, place);

  moveCursor(position: number) {
    const anchor = Math.min(position, this.state.doc.length);
    this.update({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin: 120 }) });
  }

  focus() {
    this.pane?.view.focus();
  }

  /** Shows the text in an element, until the returned function is called. */
  show(parent: HTMLElement, onCursor: (line: number, position: number) => void) {
    const scrollTo = EditorView.scrollIntoView(this.state.selection.main.head, { y: "center" });
    const view = new EditorView({ state: this.state, parent, scrollTo, dispatch: this.dispatch });
    this.pane = { view, onCursor };
    return () => {
      this.pane = undefined;
      view.destroy();
    };
  }

  private update(spec: TransactionSpec) {
    this.dispatch(this.state.update(spec));
  }

  private readonly dispatch = (transaction: Transaction) => {
    this.state = transaction.state;
    this.pane?.view.update([transaction]);
    if (transaction.isUserEvent("select") && !transaction.docChanged) {
      const { head } = this.state.selection.main;
      this.pane?.onCursor(this.state.doc.lineAt(head).number, head);
    }
    if (!transaction.docChanged) return;
    this.canUndo.set(undoDepth(this.state) > 0);
    this.canRedo.set(redoDepth(this.state) > 0);
    clearTimeout(this.pause);
    this.pause = window.setTimeout(() => void this.settle(), typingPause);
    this.onChange?.();
  };

  private run(command: StateCommand) {
    void this.inTurn(() => {
      command({ state: this.state, dispatch: this.dispatch });
      return this.read();
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async read(): Promise<Reading> {
    const [text, last] = [this.text, this.reading.get()];
    if (text === last.text) return last;
    try {
      this.reading.set(syntaxOf(text) === "xml" ? { text } : { text, root: await parse(text) });
    } catch (error) {
      this.reading.set({ text, root: last.root, error: (error as Error).message });
    }
    return this.reading.get();
  }

  private async source(): Promise<Source> {
    const { text, root, error } = await this.read();
    if (error || !root) throw new Error("Mend the text first: it is not valid YAML.");
    return { text, root };
  }
}
