import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { identityKey } from "./cache";
import { get, hasStatus, path, type Params } from "./http";
import type { Flow, FlowSummary, Identity, Stats } from "./types";

export const listPoll = 5000;

export const useIdentity = () =>
  useQuery({
    queryKey: [identityKey],
    queryFn: () => get<Identity>(identityKey),
    staleTime: Infinity,
    refetchOnWindowFocus: false,
  });

/** Whether to offer what takes this role. The server decides in any case. */
export function useMay(role: "operator" | "deployer"): boolean {
  const who = useIdentity().data;
  return !who?.auth || Boolean(who.roles?.includes(role));
}

export const useStats = (minutes: number) =>
  useQuery({
    queryKey: ["stats", minutes],
    queryFn: () => get<Stats>("/stats", { minutes }),
    refetchInterval: listPoll,
    placeholderData: keepPreviousData,
  });

export const useFlows = () =>
  useQuery({
    queryKey: ["flows"],
    queryFn: async () => (await get<{ flows?: FlowSummary[] }>("/flows")).flows ?? [],
  });

/** Reads a version of a flow, by default the live one. */
export const readFlow = (flow: string, version?: number) => get<Flow>(path`/flows/${flow}`, { version });

export const useFlow = (flow: string, version?: number) =>
  useQuery({
    queryKey: ["flow", flow, version],
    queryFn: () => readFlow(flow, version),
    placeholderData: keepPreviousData,
  });

/** A version's source and graph, which never change. */
export const useVersion = (flow: string, version: number) =>
  useQuery({
    queryKey: ["version", flow, version],
    queryFn: () => readFlow(flow, version),
    staleTime: Infinity,
    meta: { fixed: true },
  });

/** Turns "not found" into null. */
export async function optional<T>(reply: Promise<T>): Promise<T | null> {
  try {
    return await reply;
  } catch (error) {
    if (hasStatus(error, 404)) return null;
    throw error;
  }
}

/** Reads the list that a paged route returns under `member`. It is polled until a second page is asked for. */
export function useList<T>(url: string, member: string, params: Params) {
  return useInfiniteQuery({
    queryKey: [url, params],
    initialPageParam: "",
    queryFn: async ({ pageParam }) => {
      const page = await get<Record<string, unknown>>(url, { limit: 50, ...params, cursor: pageParam });
      return { rows: (page[member] ?? []) as T[], next: page.next as string | undefined };
    },
    getNextPageParam: (page) => page.next || undefined,
    select: (data) => data.pages.flatMap((page) => page.rows),
    refetchInterval: (query) => ((query.state.data?.pages.length ?? 0) > 1 ? false : listPoll),
  });
}
