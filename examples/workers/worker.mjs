#!/usr/bin/env node
// A Braid worker on the HTTP task routes. Replace countWords with your own work.
// JSON.parse rounds integers above 2^53, so have the flow pass such ids as strings.

import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const server = (process.env.BRAID_SERVER ?? "http://127.0.0.1:8080").replace(/\/$/, "");
const access = process.env.BRAID_TOKEN ? { Authorization: `Bearer ${process.env.BRAID_TOKEN}` } : undefined;
const leaseMs = 1000 * Number(process.env.LEASE_SECONDS ?? 15);
const ref = "count-words";
const slots = 4;

const draining = new AbortController();

/** @typedef {{token: string, key: string, run: string, node: string, with: {text: string, seconds: number}}} Task */

/** A failure that another attempt would not mend. */
class Permanent extends Error {}

/** Braid will not take a request, however often it is sent. */
class Refused extends Error {}

/** @type {(task: Task, cancelled: AbortSignal) => Promise<unknown>} */
async function countWords(task, cancelled) {
  const words = task.with.text.match(/\S+/g);
  if (!words) throw new Permanent("the text is empty");
  await sleep(1000 * task.with.seconds, null, { signal: cancelled }); // stands in for slow work
  return { words: words.length };
}

/**
 * Sends a request again until Braid answers it, or until the signal is aborted.
 * @type {(route: string, body: object, until?: AbortSignal) => Promise<{tasks?: Task[]}>}
 */
async function post(route, body, until) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": randomUUID(), ...access };
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  while (!until?.aborted) {
    try {
      const response = await fetch(`${server}/v1/tasks/${route}`, { ...request, signal: AbortSignal.timeout(leaseMs + 5000) });
      const text = await response.text();
      if (response.ok) return JSON.parse(text);
      const passing = response.status >= 500 || response.status === 408 || response.status === 429;
      throw passing ? new Error(text) : new Refused(`${route}: ${text}`);
    } catch (error) {
      if (error instanceof Refused) throw error;
      console.warn(`${route}: ${error}; trying again`);
      await sleep(1000);
    }
  }
  return {};
}

/** @type {(token: string, over: AbortSignal) => Promise<never>} */
async function keepLease(token, over) {
  for (;;) {
    await sleep(leaseMs / 4, null, { signal: over });
    await post("heartbeat", { token }, over);
  }
}

/** @param {Task} task */
async function attempt(task) {
  const { token } = task;
  const over = new AbortController();
  // A heartbeat is refused if the run was cancelled, or another worker has the task.
  keepLease(token, over.signal).catch(() => over.abort());
  try {
    await post("complete", { token, output: await countWords(task, over.signal) });
  } catch (error) {
    const failure = { token, error: error instanceof Error ? error.message : String(error), permanent: error instanceof Permanent };
    await post("fail", failure).catch((refusal) => console.warn(`run ${task.run}, node ${task.node}: ${refusal.message}`));
  } finally {
    over.abort();
  }
}

async function slot() {
  while (!draining.signal.aborted) {
    // A fetch is never cut short, since its reply may hold a lease. So its wait is how long an idle worker takes to stop.
    const { tasks = [] } = await post("fetch", { type: "func", ref, max: 1, wait: "2s", lease: `${leaseMs}ms` }, draining.signal);
    for (const task of tasks) await attempt(task);
  }
}

for (const signal of ["SIGTERM", "SIGINT"]) {
  // A second signal finds no listener, and ends the process.
  process.once(signal, () => {
    draining.abort();
    console.warn("draining");
  });
}
const ended = await Promise.allSettled(Array.from({ length: slots }, () => slot().finally(() => draining.abort())));
for (const result of ended) {
  if (result.status === "rejected") throw result.reason;
}
