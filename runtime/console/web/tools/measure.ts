import type { Page } from "@playwright/test";
import { montage } from "../tests/support/corpus";
import { backfill } from "../tests/support/flows";
import { expect, test } from "../tests/support/test";

const rounds = 5;

const percentile = (values: number[], share: number) =>
  (values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? NaN).toFixed(1);

/** Times from the start of a navigation, with an empty cache, to the frame after the selector `drawn` matches. */
async function timeOpening(page: Page, address: string, drawn: string): Promise<string> {
  const browser = await page.context().newCDPSession(page);
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await page.goto("about:blank");
    await browser.send("Network.clearBrowserCache");
    await page.goto(address, { waitUntil: "commit" });
    await page.waitForFunction((selector) => document.querySelector(selector), drawn);
    times.push(
      await page.evaluate(() => new Promise<number>((done) => requestAnimationFrame(() => done(performance.now())))),
    );
  }
  return `opens in ${percentile(times, 0.5)} ms (median of ${rounds}; slowest ${percentile(times, 1)} ms)`;
}

/** Drags the graph in a circle, a step in each frame, and gives the times between frames. */
async function timePanning(page: Page): Promise<string> {
  const { gaps, places } = await page.locator(".react-flow__pane").evaluate(async (pane) => {
    const { x, y, width, height } = pane.getBoundingClientRect();
    const send = (type: string, angle: number) => {
      const at = { clientX: x + width / 2 + 150 * Math.cos(angle), clientY: y + height / 2 + 150 * Math.sin(angle) };
      pane.dispatchEvent(new MouseEvent(type, { ...at, bubbles: true, view: window }));
    };
    const frame = () => new Promise<number>(requestAnimationFrame);
    const gaps: number[] = [];
    const places = new Set<string | undefined>();
    send("mousedown", 0);
    for (let step = 1, last = await frame(); step <= 240; step++) {
      send("mousemove", step / 20);
      const now = await frame();
      gaps.push(now - last);
      last = now;
      places.add(pane.querySelector<HTMLElement>(".react-flow__viewport")?.style.transform);
    }
    send("mouseup", 12);
    return { gaps, places: places.size };
  });
  expect(places, "the view must have moved").toBeGreaterThan(100);
  return `a frame every ${percentile(gaps, 0.5)} ms (median; 95% within ${percentile(gaps, 0.95)} ms)`;
}

test("the 2,122-node graph, while it runs", async ({ page, braid }) => {
  await braid.deploy(montage());
  const id = await braid.start("montage");
  for (let round = 0; round < 5; round++)
    await Promise.all((await braid.fetch("tile", 200)).map((task) => braid.complete(task)));
  console.log(`2,122 nodes: ${await timeOpening(page, `/runs/${id}`, '[data-painted="2122"]')}`);
  console.log(`2,122 nodes, panning the whole: ${await timePanning(page)}`);
  await page.getByLabel("Find a node").fill("mDiffFit_ID0000300");
  await expect(page.getByRole("complementary", { name: "Node" })).toBeVisible();
  console.log(`2,122 nodes, panning from near: ${await timePanning(page)}`);
});

test("a foreach of 100,000 items, while it runs", async ({ page, braid }) => {
  await braid.deploy(backfill);
  const id = await braid.start("backfill", { input: { items: Array<number>(100_000).fill(0) } });
  await Promise.all((await braid.fetch("load", 500)).map((task) => braid.complete(task)));
  console.log(`100,000 items: ${await timeOpening(page, `/runs/${id}`, ".node-card .progress")}`);
});
