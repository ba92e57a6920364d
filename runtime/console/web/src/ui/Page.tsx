import { ChevronRight, X } from "lucide-react";
import { Fragment, useEffect, type ReactNode } from "react";
import { Link } from "wouter";
import { IconButton } from "./Button";

interface Props {
  title: string;
  trail?: [label: string, href: string][];
  badges?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail = [], badges, actions, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Braid`;
  }, [title]);
  return (
    <>
      <header className="page-header">
        {trail.map(([label, href]) => (
          <Fragment key={href}>
            <Link href={href} className="crumb clip">
              {label}
            </Link>
            <ChevronRight className="faint" aria-hidden />
          </Fragment>
        ))}
        <h1 className="clip">{title}</h1>
        {badges}
        <div className="row push">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header>
        <h2 className="minor">{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** A list of labelled values, without those that are absent. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => Boolean(value))
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

interface HeadingProps {
  icon?: ReactNode;
  title: string;
  subtitle: string;
  onClose: () => void;
}

export function PanelHeading({ icon, title, subtitle, onClose }: HeadingProps) {
  return (
    <header className="row">
      {icon}
      <div className="grow prose">
        <h2>{title}</h2>
        <small>{subtitle}</small>
      </div>
      <IconButton icon={X} label="Close the panel" onClick={onClose} />
    </header>
  );
}
