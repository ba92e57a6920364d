export const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf("\n", at);
  return end < 0 ? text.length : end;
}

/** Spaces up to the column of a position. */
export const indentAt = (text: string, at: number) => " ".repeat(at - lineStart(text, at));

export const beginsLine = (text: string, at: number) => text.slice(lineStart(text, at), at).trim() === "";

/** The start of a position's line, or of the comments right above it in the same column, which are about it. */
export function startWithComments(text: string, at: number): number {
  const comment = `${indentAt(text, at)}#`;
  let start = lineStart(text, at);
  while (start > 0 && text.startsWith(comment, lineStart(text, start - 1))) start = lineStart(text, start - 1);
  return start;
}
