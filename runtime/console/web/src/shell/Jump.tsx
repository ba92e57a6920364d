import { Activity, Search, Workflow } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { useLocation } from "wouter";
import { withParams } from "../api/http";
import { useFlows } from "../api/queries";
import { isRunID } from "../lib/format";
import { flowPage, runPage } from "../lib/url";
import { Dialog } from "../ui/Dialog";
import { places } from "./places";

function useMatches(text: string) {
  const flows = useFlows().data ?? [];
  const known = [...places, ...flows.map(({ flow }) => ({ href: flowPage(flow), title: flow, icon: Workflow }))];
  const matches = known.filter(({ title }) => title.toLowerCase().includes(text.toLowerCase())).slice(0, 9);
  if (isRunID(text)) matches.push({ href: runPage(text), title: `Open the run ${text}`, icon: Activity });
  if (text)
    matches.push({ href: withParams("/runs", { key: text }), title: `Runs with the key ${text}`, icon: Search });
  return matches;
}

/** Finds a page, a flow or a run from the keyboard. */
export function Jump({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const matches = useMatches(text.trim());

  function go(index: number) {
    onClose();
    navigate(matches[index]?.href ?? "/");
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") go(active);
    else if (event.key === "ArrowDown") setActive((active + 1) % matches.length);
    else if (event.key === "ArrowUp") setActive((active + matches.length - 1) % matches.length);
    else return;
    event.preventDefault();
  }

  return (
    <Dialog title="Go to" onClose={onClose}>
      <div className="dialog-body stack">
        <input
          role="combobox"
          aria-label="A page, a flow, or a run's id or key"
          aria-expanded
          aria-controls="jump"
          aria-activedescendant={`jump-${active}`}
          placeholder="A page, a flow, or a run's id or key"
          value={text}
          onKeyDown={onKeyDown}
          onChange={(event) => {
            setText(event.target.value);
            setActive(0);
          }}
        />
        <div id="jump" role="listbox">
          {matches.map(({ href, title, icon: Icon }, i) => (
            <div
              key={href}
              id={`jump-${i}`}
              role="option"
              className="nav-item"
              aria-selected={i === active}
              onClick={() => go(i)}
            >
              <Icon aria-hidden />
              <span className="clip">{title}</span>
            </div>
          ))}
        </div>
      </div>
    </Dialog>
  );
}
