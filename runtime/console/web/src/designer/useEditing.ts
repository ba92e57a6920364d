import { useMemo, useRef } from "react";
import type { Editing } from "../graph/model";
import { toast } from "../ui/Toasts";
import { useCatalogue } from "./catalogue";
import type { Editor } from "./editor";
import { addNode, connect, disconnect, freeID, removeNode } from "./source/nodes";
import { get, keysOf } from "./source/tree";

/** Turns what is done on the canvas into edits of the text. */
export function useEditing(editor: Editor, select: (id: string) => void): Editing {
  const { shelves } = useCatalogue();
  // The ids of nodes that are on their way into the text.
  const promised = useRef(new Set<string>());
  return useMemo(
    () => ({
      add(key) {
        const offer = Object.values(shelves)
          .flat()
          .find((each) => each.key === key);
        if (!offer) return undefined;
        const id = freeID(offer.id, new Set([...keysOf(get(editor.reading.get().root, "nodes")), ...promised.current]));
        promised.current.add(id);
        void editor
          .change(addNode(id, offer.node), () => select(id))
          .catch(toast)
          .finally(() => promised.current.delete(id));
        return id;
      },
      connect: (from, to) => void editor.change(connect(from, to)).catch(toast),
      disconnect: (edge) => void editor.change(disconnect(edge)).catch(toast),
      remove: (id) => void editor.change(removeNode(id), () => select("")).catch(toast),
    }),
    [editor, select, shelves],
  );
}
