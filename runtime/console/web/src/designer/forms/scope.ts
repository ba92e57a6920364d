import { createContext, use } from "react";
import type { Editor } from "../editor";
import { changed, drop, put, rekey, type Edit } from "../source/splice";
import { get, mapping, type Path, type Value } from "../source/tree";

/** A value in the file that a form shows, and the ways to change what is in it. */
export interface Scope {
  value?: Value;
  /** The scope of a member. It stays in the file when its last member is removed. */
  within: (...path: Path) => Scope;
  /** Sets the value at a path. No value removes it, along with the parents that this leaves empty. */
  set: (path: Path, value?: Value) => Promise<void>;
  rename: (path: Path, key: string) => Promise<void>;
}

export function scopeOf(editor: Editor, root: Value | undefined, at: Path = []): Scope {
  // An edit waits its turn, and must not bring back what an earlier one renamed or removed.
  const change = (edit: Edit) =>
    editor.change((source) => {
      if (!get(source.root, ...at)) throw new Error("This was renamed or removed meanwhile. Try again.");
      return edit(source);
    });
  return {
    value: get(root, ...at),
    within: (...path) => scopeOf(editor, root, [...at, ...path]),
    set: (path, value) => change(value ? put([...at, ...path], value) : drop([...at, ...path], at.length)),
    rename: (path, key) => change(rekey([...at, ...path], key)),
  };
}

/** Treats a lone scalar as short for a mapping with one key, as `id: integer` is for `id: {type: integer}`. */
export function spelledOut(scope: Scope, key: string): Scope {
  if (scope.value?.kind !== "scalar") return scope;
  const value = { ...mapping({ [key]: scope.value }), bracketed: true };
  const set: Scope["set"] = (path, next) =>
    scope.set([], { ...(changed(value, path, next) as typeof value), bracketed: true });
  return { ...scope, value, set };
}

/** The messages of faults, by their position in the file. */
export const FaultsContext = createContext<[position: number, message: string][]>([]);

export function useFault(value?: Value): string | undefined {
  const at = value?.at;
  return use(FaultsContext).find(([position]) => at && position >= at.from && position < at.to)?.[1];
}
