import { Activity, Inbox, LayoutDashboard, MailX, OctagonAlert, Workflow } from "lucide-react";

/** The top-level pages. Each is reached by "g" and then its key. */
export const places = [
  { href: "/", title: "Overview", key: "o", icon: LayoutDashboard },
  { href: "/runs", title: "Runs", key: "r", icon: Activity },
  { href: "/flows", title: "Flows", key: "f", icon: Workflow },
  { href: "/inbox", title: "Inbox", key: "i", icon: Inbox },
  { href: "/dead-letters", title: "Dead letters", key: "d", icon: OctagonAlert },
  { href: "/refused-events", title: "Refused events", key: "e", icon: MailX },
];
