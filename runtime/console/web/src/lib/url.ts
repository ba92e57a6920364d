import { navigate, useSearch } from "wouter/use-browser-location";
import { path, withParams } from "../api/http";

export const runPage = (id: string, node?: string) => withParams(path`/runs/${id}`, { node });
export const flowPage = (flow: string, version?: number) => withParams(path`/flows/${flow}`, { version });
export const newFlowPage = "/new-flow";
export const designerPage = (flow: string) => path`/flows/${flow}/edit`;

/** Changes parameters of the address, and removes those set to "". */
export function setParams(changes: Record<string, string>) {
  const params = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  navigate(withParams(location.pathname, params), { replace: true });
}

/** State that lives in the address, so that a link shows others the same view. */
export function useParam(name: string, fallback = ""): [string, (value: string) => void] {
  const value = new URLSearchParams(useSearch()).get(name) ?? fallback;
  return [value, (next) => setParams({ [name]: next === fallback ? "" : next })];
}
