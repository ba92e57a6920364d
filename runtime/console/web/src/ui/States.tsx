import type { InfiniteQueryObserverResult, QueryObserverResult } from "@tanstack/react-query";
import { CloudOff, LoaderCircle, SearchX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/http";
import { sentence } from "../lib/format";
import { Button } from "./Button";
import { Notice } from "./Notice";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div className="empty loading" role="status" aria-label="Loading">
      <LoaderCircle aria-hidden />
    </div>
  );
}

interface LoadedProps<T> {
  query: QueryObserverResult<T> | InfiniteQueryObserverResult<T>;
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or why there is none. Data that could not be renewed stays, under a warning. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  const { data, error } = query;
  if (data !== undefined) {
    return (
      <>
        {error && <Notice tone="waiting">This may be out of date. {sentence(error.message)}</Notice>}
        {children(data)}
      </>
    );
  }
  if (!error) return <Loading />;
  const missing = hasStatus(error, 404);
  return (
    <Empty
      icon={missing ? SearchX : CloudOff}
      title={missing ? "Not found" : "This could not be loaded"}
      action={<Button onClick={() => void query.refetch()}>Try again</Button>}
    >
      {sentence(error.message)}
    </Empty>
  );
}

interface ListingProps<T> {
  query: InfiniteQueryObserverResult<T[]>;
  empty: ReactNode;
  children: (rows: T[]) => ReactNode;
}

/** A paged list on a card. */
export function Listing<T>({ query, empty, children }: ListingProps<T>) {
  return (
    <div className="card listing">
      <Loaded query={query}>{(rows) => (rows.length ? children(rows) : empty)}</Loaded>
      {query.hasNextPage && (
        <div className="load-more">
          <Button disabled={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
            Load more
          </Button>
        </div>
      )}
    </div>
  );
}
