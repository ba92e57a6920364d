import { parseJSON, writeJSON } from "./json";
import { readToken } from "./token";

/** A refusal from the server. Its status is 0 if the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

export type Params = Record<string, string | number | boolean | string[] | undefined>;

/** A template tag that escapes each value as one segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Appends the parameters that are not empty. */
export function withParams(url: string, params: Params = {}): string {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    [value ?? ""].flat().flatMap((each) => (each === "" ? [] : [[name, String(each)]])),
  );
  return pairs.length ? `${url}?${new URLSearchParams(pairs).toString()}` : url;
}

async function request<T>(method: string, url: string, body?: string, type = "application/json"): Promise<T> {
  const headers = new Headers(body === undefined ? {} : { "Content-Type": type });
  const token = readToken();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(`/v1${url}`, { method, headers, body }).catch(() => {
    throw new ApiError(0, "The server cannot be reached. Check that braid serve is running.");
  });
  const text = await response.text();
  const isJSON = text !== "" && response.headers.get("Content-Type")?.includes("json");
  const reply = isJSON ? parseJSON(text) : undefined;
  if (response.ok) return reply as T;
  const problem = reply as { detail?: string } | undefined;
  throw new ApiError(response.status, problem?.detail ?? `The server answered with status ${response.status}.`);
}

export const get = <T>(url: string, params?: Params) => request<T>("GET", withParams(url, params));
export const put = <T>(url: string, body: unknown) => request<T>("PUT", url, writeJSON(body));
export const post = <T>(url: string, body: unknown = {}) => request<T>("POST", url, writeJSON(body));

export type Syntax = "yaml" | "json" | "xml";

export function syntaxOf(source: string): Syntax {
  const first = source.trimStart().charAt(0);
  return first === "<" ? "xml" : first === "{" ? "json" : "yaml";
}

export const postFile = <T>(url: string, source: string, params?: Params) =>
  request<T>("POST", withParams(url, params), source, `application/${syntaxOf(source)}`);
