import type { Run } from "../../src/api/types";

export interface Task {
  token: string;
  run: string;
  node: string;
  with: unknown;
}

/** A client of the HTTP API, which sets the scene and plays the workers. */
export class Braid {
  constructor(
    readonly url: string,
    private readonly token?: string,
  ) {}

  /** A body that is a string goes as it is. */
  async call<T>(method: string, path: string, body?: unknown, type = "application/json"): Promise<T> {
    const response = await fetch(`${this.url}/v1${path}`, {
      method,
      headers: { "Content-Type": type, ...(this.token && { Authorization: `Bearer ${this.token}` }) },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return (text ? JSON.parse(text) : undefined) as T;
  }

  get = <T>(path: string) => this.call<T>("GET", path);
  post = <T>(path: string, body: unknown = {}) => this.call<T>("POST", path, body);
  run = (id: string) => this.get<Run>(`/runs/${id}`);

  deploy = (source: string, type = "application/yaml") =>
    this.call<{ flow: string; version: number }>("POST", "/flows", source, type);

  /** Returns the id of the new run. */
  start = async (flow: string, body: unknown = {}) => (await this.post<Run>(`/flows/${flow}/runs`, body)).id;

  /** Waits for func tasks with this ref, and takes up to `max`. */
  async fetch(ref: string, max: number): Promise<Task[]> {
    const request = { type: "func", ref, max, wait: "20s", lease: "5m", worker: "eu-1" };
    return (await this.post<{ tasks: Task[] }>("/tasks/fetch", request)).tasks;
  }

  async take(ref: string): Promise<Task> {
    const [task] = await this.fetch(ref, 1);
    if (!task) throw new Error(`no task came for ${ref}`);
    return task;
  }

  /** Completes a task, or the next one of a ref. */
  async complete(task: Task | string, output: unknown = {}) {
    await this.post("/tasks/complete", { token: await this.tokenOf(task), output });
  }

  /** Fails a task, or the next one of a ref. */
  async fail(task: Task | string, error: string, permanent = true) {
    await this.post("/tasks/fail", { token: await this.tokenOf(task), error, permanent });
  }

  private async tokenOf(task: Task | string) {
    return (typeof task === "string" ? await this.take(task) : task).token;
  }
}
