import type { Value } from "./tree";

export type Parsed = { root: Value } | { error: string };

const worker = new Worker(new URL("./parse.worker.ts", import.meta.url), { type: "module" });

// The worker answers in the order that it was asked.
const waiting: ((answer: Parsed) => void)[] = [];
let broken: Parsed | undefined;

worker.addEventListener("message", ({ data }: MessageEvent<Parsed>) => waiting.shift()?.(data));
worker.addEventListener("error", () => {
  broken = { error: "The YAML reader did not load. Reload the page." };
  for (const answer of waiting.splice(0)) answer(broken);
});

/** Runs readTree off the main thread. */
export async function parse(text: string): Promise<Value> {
  const answer =
    broken ??
    (await new Promise<Parsed>((resolve) => {
      waiting.push(resolve);
      worker.postMessage(text);
    }));
  if ("error" in answer) throw new Error(answer.error);
  return answer.root;
}
