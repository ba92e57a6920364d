import { LosslessNumber, parse, stringify } from "lossless-json";

/** Parses JSON. A number that a double would respell, such as a 64-bit integer, keeps its digits. */
export function parseJSON(text: string): unknown {
  return parse(text, null, {
    parseNumber: (digits) => (String(Number(digits)) === digits ? Number(digits) : new LosslessNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

export function writeJSON(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

/** Parses what someone typed into the field with this label. Nothing typed is undefined. */
export function parseTyped(label: string, text: string): unknown {
  try {
    return text.trim() === "" ? undefined : parseJSON(text);
  } catch (error) {
    throw new Error(`${label} is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
}

/** Reads a member by a user's key, which may be "constructor". */
export function own<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
