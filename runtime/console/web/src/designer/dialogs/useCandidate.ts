import { useQuery } from "@tanstack/react-query";
import { readLive, type Session } from "../session";
import { graphOf, validate } from "../useValidation";
import { sameProcess } from "./sameProcess";

/**
 * The text with every edit in it, checked, and the live version of the flow that it defines.
 * Of a file with several processes, that flow is the one named, and `lives` has the live versions of all.
 */
export function useCandidate({ editor, draft }: Session, flow: string) {
  return useQuery({
    queryKey: ["candidate", flow],
    queryFn: async () => {
      const checked = await validate((await editor.settle()).text);
      const graph = graphOf(checked.graphs, flow);
      const rest = checked.graphs.filter((each) => each !== graph);
      const [live, ...others] = await Promise.all([
        readLive(graph?.flow ?? flow),
        ...rest.map((each) => readLive(each.flow)),
      ]);
      const known = [checked.text, live?.source, draft.base.get().text];
      const lives = [live, ...others].filter((each) => each !== null);
      // These are live from a file that this one does not descend from, so publishing would undo someone's work.
      const strangers = lives.filter(
        (each) => each !== live && !known.some((file) => sameProcess(each.flow, each.source, file)),
      );
      return { ...checked, graph, live, lives, strangers };
    },
    structuralSharing: false,
    gcTime: 0,
  });
}
