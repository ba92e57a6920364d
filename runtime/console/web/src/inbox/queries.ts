import { useQuery } from "@tanstack/react-query";
import { get } from "../api/http";
import { listPoll } from "../api/queries";
import type { InboxItem } from "../api/types";

/** A task's id is its run's id, a dot and a number, and the inbox is in that order. */
async function readTask(id: string): Promise<InboxItem | null> {
  const [run, number] = id.split(".");
  const cursor = `${run ?? ""}.${Math.max(Number(number) - 1, 0)}`;
  const { items } = await get<{ items?: InboxItem[] }>("/inbox", { run, cursor, limit: 1 });
  return items?.find((item) => item.id === id) ?? null;
}

/** An open task, or null. */
export const useTask = (id: string) =>
  useQuery({ queryKey: ["task", id], queryFn: () => readTask(id), refetchInterval: listPoll });
