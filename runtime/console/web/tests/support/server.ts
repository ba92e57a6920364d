import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { binary } from "./build";

/** Starts `braid serve` on empty data and free ports, and waits until it prints its address. */
export async function serve(tokens: string) {
  const folder = await mkdtemp(join(tmpdir(), "braid-console-"));
  const args = ["serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--sync", "interval"];
  if (tokens) {
    await writeFile(join(folder, "tokens.yaml"), tokens, { mode: 0o600 });
    args.push("--tokens", "tokens.yaml");
  }
  // No BRAID_ setting of the developer's may reach it.
  const child = spawn(binary, args, { cwd: folder, env: {} });
  const exited = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));

  async function stop() {
    child.kill("SIGKILL");
    await exited;
    await rm(folder, { recursive: true, force: true });
  }

  for await (const line of createInterface(child.stdout)) {
    const [url] = /http:\/\/\S+/.exec(line) ?? [];
    if (url) return { url, stop };
  }
  await stop();
  throw new Error(`braid serve exited:\n${log}`);
}
