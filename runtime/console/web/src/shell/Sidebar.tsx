import { Keyboard, LogOut, Moon, Search, Sun } from "lucide-react";
import { useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { useStats } from "../api/queries";
import { forgetToken } from "../api/token";
import type { Identity } from "../api/types";
import { count } from "../lib/format";
import { useKeys } from "../lib/keys";
import { toggleTheme, useTheme } from "../lib/theme";
import { IconButton } from "../ui/Button";
import { Jump } from "./Jump";
import logo from "./logo.svg";
import { places } from "./places";
import { Shortcuts } from "./Shortcuts";

function signOut() {
  forgetToken();
  location.reload();
}

export function Sidebar({ who }: { who: Identity }) {
  const [here, navigate] = useLocation();
  const [open, setOpen] = useState<"jump" | "shortcuts">();
  const deadLetters = useStats(1).data?.dead_letters ?? 0;
  const dark = useTheme() === "dark";
  const lastKey = useRef("");

  useKeys((key, event) => {
    const place = lastKey.current === "g" && places.find((each) => each.key === key);
    lastKey.current = key;
    if (place) navigate(place.href);
    if (key === "?") setOpen("shortcuts");
    if (key === "/" || key === "mod+k") {
      event.preventDefault();
      setOpen("jump");
    }
  });

  return (
    <aside className="sidebar">
      <Link href="/" className="brand" aria-label="Braid">
        <img src={logo} alt="" />
        <span>Braid</span>
      </Link>
      <button type="button" className="nav-item search" aria-label="Go to" onClick={() => setOpen("jump")}>
        <Search aria-hidden />
        <span>Go to…</span>
        <kbd>/</kbd>
      </button>
      <nav aria-label="Main">
        {places.map(({ href, title, icon: Icon }) => (
          <Link
            key={href}
            href={href}
            title={title}
            className="nav-item"
            aria-current={here === href || here.startsWith(`${href}/`) ? "page" : undefined}
          >
            <Icon aria-hidden />
            <span>{title}</span>
            {href === "/dead-letters" && deadLetters > 0 && (
              <span className="badge push" data-status="failed">
                {count(deadLetters)}
              </span>
            )}
          </Link>
        ))}
      </nav>
      <footer>
        {who.auth && (
          <div className="who">
            <strong className="clip">{who.name}</strong>
            <small className="clip">{who.roles?.join(", ")}</small>
          </div>
        )}
        <IconButton icon={dark ? Sun : Moon} label={dark ? "Light theme" : "Dark theme"} onClick={toggleTheme} />
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setOpen("shortcuts")} />
        {who.auth && <IconButton icon={LogOut} label="Sign out" onClick={signOut} />}
      </footer>
      {open === "jump" && <Jump onClose={() => setOpen(undefined)} />}
      {open === "shortcuts" && <Shortcuts onClose={() => setOpen(undefined)} />}
    </aside>
  );
}
