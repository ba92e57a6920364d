import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The corpus's largest graph, of 2,122 nodes, as a flow named montage whose nodes are all of this type. */
export function montage(type: "set" | "func"): string {
  const corpus = process.env.BRAID_CORPUS;
  if (!corpus) throw new Error("set BRAID_CORPUS to the folder that holds dags/");
  const text = readFileSync(join(corpus, "dags/montage-chameleon-dss-15d-001.json"), "utf8");
  const { tasks } = JSON.parse(text) as { tasks: { id: string; parents: string[] }[] };
  const ref = type === "func" ? "tile" : undefined;
  const nodes = Object.fromEntries(tasks.map(({ id, parents }) => [id, { type, ref, needs: parents }]));
  return JSON.stringify({ flow: "montage", nodes });
}
