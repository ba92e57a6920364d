export function Source({ text }: { text: string; line?: number }) {
  return <pre className="sheet">{text}</pre>;
}
