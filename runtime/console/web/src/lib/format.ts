export const count = (n: number) => n.toLocaleString("en");

export const compact = (n: number) =>
  n.toLocaleString("en", { notation: "compact", maximumFractionDigits: n < 1 ? 2 : 1 });

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const splitList = (text: string) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

export const sum = (numbers: number[]) => numbers.reduce((total, n) => total + n, 0);

export const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");

/** Ids begin with a time, so their ends tell them apart. */
export const shortID = (id: string) => id.slice(-8);

export const isRunID = (text: string) => /^[\da-f-]{32,36}$/i.test(text);
