import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { postFile } from "../api/http";
import type { Fault, Graph, Validation } from "../api/types";
import { useDebounced } from "../lib/useDebounced";
import type { Editor } from "./editor";

export interface Verdict {
  faults: Fault[];
  /** The graphs of the last text that had no faults. */
  graphs: Graph[];
  /** Whether the faults are those of the present text. */
  current: boolean;
  /** Why the server could not be asked. */
  error: Error | null;
}

const none: never[] = [];

export async function validate(text: string) {
  const { errors, graphs } = await postFile<Validation>("/validate", text);
  return { text, faults: errors ?? none, graphs: graphs ?? none };
}

/** The graph of a flow, or the first if the file does not define that flow. */
export const graphOf = (graphs: Graph[], flow: string) => graphs.find((graph) => graph.flow === flow) ?? graphs[0];

/** Has the server check the text whenever it rests, and marks the faults in it. */
export function useValidation(editor: Editor, text: string): Verdict {
  const rested = useDebounced(text, 150);
  const { data, error } = useQuery({
    queryKey: ["validation", rested],
    queryFn: () => validate(rested),
    placeholderData: (previous) => previous,
    refetchInterval: (query) => (query.state.error ? 3000 : false),
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 0,
    meta: { fixed: true },
  });

  const [graphs, setGraphs] = useState<Graph[]>(none);
  if (data?.graphs.length && data.graphs !== graphs) setGraphs(data.graphs);

  useEffect(() => {
    if (data) editor.mark(data.text, data.faults);
  }, [editor, data, text]);

  return { faults: data?.faults ?? none, graphs, current: data?.text === text, error };
}
