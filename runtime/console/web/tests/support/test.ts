import { test as base, expect, type Page } from "@playwright/test";
import { Braid } from "./braid";
import { serve } from "./server";

interface Fixtures {
  /** The text of a tokens file, for a server that needs signing in. */
  tokens: string;
  server: Awaited<ReturnType<typeof serve>>;
  braid: Braid;
}

/** Each test has a server of its own. It fails if the page throws, breaks its policy or calls another origin. */
export const test = base.extend<Fixtures>({
  tokens: ["", { option: true }],
  server: async ({ tokens }, use) => {
    const server = await serve(tokens);
    await use(server);
    await server.stop();
  },
  braid: ({ server }, use) => use(new Braid(server.url)),
  baseURL: ({ server }, use) => use(server.url),
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== server.url) faults.push(`asked for ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** A node's card in the graph. Its accessible name is "TITLE, STATUS". */
export const card = (page: Page, id: string) => page.getByTestId(`rf__node-${id}`);

export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

/** Presses a button of the open dialog, and waits until the change is made. */
export async function confirm(page: Page, name: string) {
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

export const rowsOf = (page: Page, table: string) => page.getByRole("table", { name: table }).locator("tbody tr");

export { expect };
