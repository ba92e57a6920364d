import { get, hasStatus, path, put, type ApiError } from "../api/http";
import { optional } from "../api/queries";
import type { Draft } from "../api/types";
import { createStore } from "../lib/store";
import type { Editor } from "./editor";

export type Saving =
  | { state: "unchanged" | "saving" }
  /** The author is told of a draft that was there when the editor opened. */
  | { state: "saved"; author?: string }
  | { state: "failed"; error: Error }
  | { state: "contested"; rival: Draft };

/** The version that an edit began from; 0 if there was none. Its text is unknown if it is no longer live. */
export interface Base {
  version: number;
  text?: string;
}

const savingPause = 600;
const retryPause = 3000;

export const readDraft = (flow: string) => optional(get<Draft>(path`/flows/${flow}/draft`));
export const writeDraft = (flow: string, draft: Draft) => put<Partial<Draft>>(path`/flows/${flow}/draft`, draft);

/** Keeps an editor's text on the server, and stops when someone else has saved over the same draft. */
export class DraftKeeper {
  readonly saving;
  readonly base;

  /** The draft that the server is known to hold. An empty text is no draft. */
  private stored: Pick<Draft, "text" | "revision">;
  private queue = Promise.resolve();
  private pause?: number;

  constructor(
    private readonly flow: string,
    private readonly editor: Editor,
    base: Base,
    draft: Draft | null,
  ) {
    this.base = createStore(base);
    this.saving = createStore<Saving>(draft ? { state: "saved", author: draft.author } : { state: "unchanged" });
    this.stored = draft ?? { text: "", revision: 0 };
    editor.onChange = () => {
      const { state } = this.saving.get();
      if (state === "saved" || state === "unchanged") this.saving.set({ state: "saving" });
      this.saveAfter(savingPause);
    };
  }

  get unsaved() {
    return !["saved", "unchanged"].includes(this.saving.get().state);
  }

  readonly save = () => {
    clearTimeout(this.pause);
    return (this.queue = this.queue.then(() => this.send()));
  };

  /** Goes on from a version that is live. If the editor holds its text, the draft is deleted. */
  rebase(base: Base) {
    this.base.set(base);
    this.saving.set({ state: "saving" });
    return this.save();
  }

  /** Settles a contest, by loading the other draft or by saving over it. */
  resolve(rival: Draft, winner: "theirs" | "mine") {
    this.stored = rival;
    if (winner === "theirs") this.editor.replace(rival.text);
    const keepsBase = winner === "mine" || rival.base === this.base.get().version;
    return this.rebase(keepsBase ? this.base.get() : { version: rival.base });
  }

  private saveAfter(delay: number) {
    clearTimeout(this.pause);
    this.pause = window.setTimeout(() => void this.save(), delay);
  }

  private wanted() {
    const { text } = this.editor;
    return text === this.base.get().text ? "" : text || "\n";
  }

  private async send() {
    if (this.saving.get().state === "contested") return;
    try {
      while (this.wanted() !== this.stored.text) {
        const rival = await this.write(this.wanted());
        if (rival) {
          this.saving.set({ state: "contested", rival });
          return;
        }
      }
      this.saving.set({ state: this.stored.text ? "saved" : "unchanged" });
    } catch (error) {
      this.saving.set({ state: "failed", error: error as Error });
      const { status } = error as ApiError;
      if (status === 0 || status >= 500) this.saveAfter(retryPause);
    }
  }

  /** Returns the draft of someone else that is in the way, if there is one. */
  private async write(text: string): Promise<Draft | undefined> {
    const draft = { text, revision: this.stored.revision, base: this.base.get().version };
    try {
      const { revision } = await writeDraft(this.flow, draft);
      this.stored = { text, revision: revision ?? 0 };
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      // With nothing of its own to keep, this editor leaves the other draft alone.
      const found = text ? await readDraft(this.flow) : null;
      if (found && found.text !== text) return found;
      this.stored = found ?? { text: "", revision: 0 };
    }
  }
}
