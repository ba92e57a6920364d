import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { binary } from "./build";

async function freeAddresses(count: number): Promise<string[]> {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(listeners.map((listener) => once(listener, "listening")));
  const addresses = listeners.map((listener) => `127.0.0.1:${(listener.address() as AddressInfo).port}`);
  await Promise.all(listeners.map((listener) => once(listener.close(), "close")));
  return addresses;
}

/** Starts `braid serve` on empty data, and waits until it is ready. */
export async function serve(flags: string[]) {
  const data = await mkdtemp(join(tmpdir(), "braid-console-"));
  const [http = "", nats = ""] = await freeAddresses(2);
  const args = ["serve", "--data", data, "--listen", http, "--nats-listen", nats, "--sync", "interval", ...flags];
  // No BRAID_ setting of the developer's may reach it.
  const child = spawn(binary, args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));

  const url = `http://${http}`;
  while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`braid serve exited:\n${log}`);
    await setTimeout(25);
  }
  return {
    url,
    async stop() {
      child.kill("SIGKILL");
      await exited;
      await rm(data, { recursive: true, force: true });
    },
  };
}
