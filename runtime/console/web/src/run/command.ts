import { path, post } from "../api/http";

/** Posts to a route under a run, and resolves to the news to show. */
export async function command(run: string, route: string, news: string, body?: unknown): Promise<string> {
  await post(`${path`/runs/${run}`}/${route}`, body);
  return news;
}

export const retryRun = (run: string) => command(run, "retry", "Retrying what failed");
