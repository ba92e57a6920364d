import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The corpus's largest graph, of 2,122 nodes, as a flow named montage of funcs with the ref "tile". */
export function montage(): string {
  const corpus = process.env.BRAID_CORPUS;
  if (!corpus) throw new Error("set BRAID_CORPUS to the folder that holds dags/");
  const text = readFileSync(join(corpus, "dags/montage-chameleon-dss-15d-001.json"), "utf8");
  const { tasks } = JSON.parse(text) as { tasks: { id: string; parents: string[] }[] };
  const nodes = Object.fromEntries(tasks.map(({ id, parents }) => [id, { type: "func", ref: "tile", needs: parents }]));
  return JSON.stringify({ flow: "montage", nodes });
}
