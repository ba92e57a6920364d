import { useQuery } from "@tanstack/react-query";
import { readLive, type Session } from "../session";
import { validate } from "../useValidation";

/** The text with every edit in it, checked, and the live version of the flow that it defines. */
export function useCandidate({ flow, editor }: Session) {
  return useQuery({
    queryKey: ["candidate", flow],
    queryFn: async () => {
      const checked = await validate((await editor.settle()).text);
      const graph = checked.graphs.find((each) => each.flow === flow) ?? checked.graphs[0];
      return { ...checked, graph, live: await readLive(graph?.flow ?? flow) };
    },
    structuralSharing: false,
    gcTime: 0,
  });
}
