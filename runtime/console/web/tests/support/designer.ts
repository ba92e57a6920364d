import type { Locator, Page } from "@playwright/test";
import type { Draft } from "../../src/api/types";
import type { Braid } from "./braid";
import { card, expect } from "./test";

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const box = (within: Page | Locator, label: string) =>
  within
    .getByLabel(label, { exact: true })
    .and(("page" in within ? within.page() : within).locator("input, textarea, select"));

export const flowText = (page: Page) => page.getByRole("textbox", { name: "Flow file" });
export const problems = (page: Page) => page.getByRole("region", { name: "Problems" });
export const saveState = (page: Page) => page.getByRole("status", { name: "Draft" });
export const edges = (page: Page) => page.locator(".react-flow__edge");

/** Types into a box of a form, and makes it take effect. */
export async function enter(within: Page | Locator, label: string, text: string) {
  await box(within, label).fill(text);
  await box(within, label).press("Enter");
}

export async function typeAtEnd(page: Page, text: string) {
  await flowText(page).press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
}

/** Drags an edge from the dot under one node to the card of another. */
export async function dragEdge(page: Page, from: string, to: string) {
  await card(page, from).locator(".source").hover();
  await page.mouse.down();
  await card(page, to).hover({ position: { x: 20, y: 40 } });
  await page.mouse.up();
  await expect(page.getByLabel(`Edge from ${from} to ${to}`, { exact: true })).toBeAttached();
}

export async function publish(page: Page) {
  await button(page, "Publish").click();
  await button(page.getByRole("dialog"), "Publish").click();
}

/** Waits until the server holds this text as the draft of a flow. */
export async function expectDraft(braid: Braid, flow: string, text: string) {
  const read = () => braid.get<Draft>(`/flows/${flow}/draft`).then((draft) => draft.text, String);
  await expect.poll(read, { intervals: [100] }).toBe(text);
}
