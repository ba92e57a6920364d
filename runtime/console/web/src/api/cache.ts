import { QueryCache, QueryClient } from "@tanstack/react-query";
import { hasStatus } from "./http";

export const identityKey = "/whoami";

/** Holds every answer of the server. It polls only while the tab is visible. */
export const cache: QueryClient = new QueryClient({
  // The server is often on this machine, so the browser's idea of being offline says nothing.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({
    onError(error, query) {
      if (hasStatus(error, 401) && query.queryKey[0] !== identityKey) {
        void cache.invalidateQueries({ queryKey: [identityKey] });
      }
    },
  }),
});

/** Reads again whatever a change may have touched. */
export const refresh = () => cache.invalidateQueries({ predicate: (query) => !query.meta?.fixed });
