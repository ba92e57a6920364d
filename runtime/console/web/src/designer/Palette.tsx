import { useState } from "react";
import { paletteDragType } from "../graph/model";
import { TypeIcon } from "../graph/TypeIcon";
import { useCatalogue } from "./catalogue";

const mostShown = 100;

export function Palette({ onAdd }: { onAdd?: (key: string) => unknown }) {
  const { shelves } = useCatalogue();
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const found = Object.entries(shelves).map(([title, offers]) => ({
    title,
    offers: offers.filter((offer) => `${offer.type} ${offer.title} ${offer.note}`.toLowerCase().includes(wanted)),
  }));
  const first = found.flatMap(({ offers }) => offers)[0];

  return (
    <aside className="palette" aria-label="Palette">
      <input
        id="palette-search"
        type="search"
        aria-label="Search the palette"
        aria-keyshortcuts="a"
        placeholder="Add a node…"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => {
          const adds = event.key === "Enter" && first;
          if (!adds && event.key !== "Escape") return;
          if (adds) onAdd?.(first.key);
          setSearch("");
          // The designer's keys work again, and the graph gives the focus to the new node.
          event.currentTarget.blur();
        }}
      />
      <div className="shelves">
        {found
          .filter(({ offers }) => offers.length > 0 || !wanted)
          .map(({ title, offers }) => (
            <section key={title} aria-label={title}>
              <h3>{title}</h3>
              {offers.slice(0, mostShown).map((offer) => (
                <button
                  key={offer.key}
                  type="button"
                  className="offer"
                  title={offer.title}
                  disabled={!onAdd}
                  draggable
                  onDragStart={(event) => event.dataTransfer.setData(paletteDragType, offer.key)}
                  onClick={() => onAdd?.(offer.key)}
                >
                  <TypeIcon type={offer.type} />
                  <span className="node-text">
                    <span className="clip">{offer.title}</span>
                    <small className="clip">{offer.note}</small>
                  </span>
                </button>
              ))}
              {offers.length > mostShown && <small>Search to find the others.</small>}
              {offers.length === 0 && <small>The functions and executors of running workers appear here.</small>}
            </section>
          ))}
        {!first && <small>Nothing matches. A node can still name a function whose worker is not running.</small>}
      </div>
    </aside>
  );
}
