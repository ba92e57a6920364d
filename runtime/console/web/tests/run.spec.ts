import type { Braid } from "./support/braid";
import { backfill, leave, onboarding, refresh } from "./support/flows";
import { card, confirm, expect, press, test } from "./support/test";

const big = "9007199254740993";
const markup = "<img src=x onerror=alert(1)><b>bold</b>";

/** A run whose node "orders" has failed twice. */
async function failedRun(braid: Braid) {
  await braid.deploy(refresh);
  const id = await braid.start("customer-refresh", { input: { id: 7 } });
  await braid.complete("user", { tier: "gold" });
  await braid.complete("account");
  await braid.fail("orders", "first failure", false);
  await braid.fail("orders", "second failure", false);
  return id;
}

test("a run is started, watched, fails and is retried, and its data stays exact", async ({ page, braid }) => {
  await braid.deploy(refresh);
  await page.goto("/flows/customer-refresh");
  await press(page, "Run");
  await page.getByLabel(/^id/).fill(big);
  await page.getByLabel("Business key").fill(markup);
  await confirm(page, "Start");

  await expect(card(page, "user")).toHaveAccessibleName("user, queued");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(page.getByRole("region", { name: "Why it is not done" })).toContainText("No worker is subscribed");
  await expect(page.getByRole("region", { name: "Input" })).toContainText(`"id": ${big}`);

  const user = await braid.take("user");
  await expect(card(page, "user")).toHaveAccessibleName("user, running");
  await braid.post("/tasks/complete", `{"token": "${user.token}", "output": {"n": -${big}, "code": "007"}}`);
  await braid.complete("account");
  await braid.fail("orders", markup);
  await expect(card(page, "orders")).toHaveAccessibleName("orders, failed");
  await card(page, "orders").click();
  const panel = page.getByRole("complementary", { name: "Node" });
  await expect(panel.getByRole("alert")).toHaveText(markup);
  await expect(panel.getByRole("region", { name: "Input" })).toContainText(`"n": -${big}`);
  await expect(panel.getByRole("region", { name: "Input" })).toContainText('"code": "007"');
  await expect(page.locator("main img, main b")).toHaveCount(0);

  await press(page, "Retry");
  await braid.complete("orders", { count: 3 });
  await expect(page.getByRole("status", { name: "Status of the run" })).toHaveText("Completed");
  await expect(panel.getByRole("region", { name: "Output" })).toContainText('"count": 3');
  await expect(panel.getByRole("listitem")).toContainText([markup, "Attempt 2"]);
});

test("the timeline, history and replay tell the past, and each has a link", async ({ page, braid }) => {
  await page.goto(`/runs/${await failedRun(braid)}`);
  await page.getByRole("tab", { name: "Graph" }).press("ArrowRight");
  const lanes = page.getByRole("region", { name: "Timeline" }).getByRole("button");
  await expect(lanes).toHaveCount(3);
  await expect(lanes.first()).toHaveAccessibleName(/^user, completed, queued .+, running .+, on the critical path$/);
  await expect(lanes.filter({ hasText: "orders" }).locator('.bar[data-status="failed"]')).toHaveCount(2);
  await page.getByLabel("Only the critical path").check();
  await expect(lanes).toContainText(["user", "orders"]);
  await expect(lanes).toHaveCount(2);

  await page.getByRole("tab", { name: "History" }).click();
  await expect(page.getByRole("region", { name: "History" })).toContainText(/Run started.*first failure.*Run failed/);

  await page.getByRole("tab", { name: "Graph" }).click();
  const slider = page.getByRole("slider", { name: "Replay" });
  await slider.press("Home");
  for (const status of ["pending", "queued", "running"]) {
    await expect(card(page, "user")).toHaveAccessibleName(`user, ${status}`);
    await slider.press("ArrowRight");
  }
  await expect(page).toHaveURL(/at=4/);
  await page.reload();
  await expect(card(page, "orders")).toHaveAccessibleName("orders, pending");
  await expect(card(page, "user")).toHaveAccessibleName("user, completed");
  await press(page, "Now");
  await expect(card(page, "orders")).toHaveAccessibleName("orders, failed");
});

test("a node is skipped and rerun, and the run cancelled, each after a question", async ({ page, braid }) => {
  const id = await failedRun(braid);
  const status = page.getByRole("status", { name: "Status of the run" });
  await page.goto(`/runs/${id}`);
  await card(page, "orders").press("Enter");
  await press(page, "Skip");
  await page.getByRole("dialog").getByLabel("Output").fill("{oops");
  await page.getByRole("dialog").getByRole("button", { name: "Skip" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("not valid JSON");
  await page.getByRole("dialog").getByLabel("Output").fill('{"count": 0}');
  await confirm(page, "Skip");
  await expect(status).toHaveText("Completed");
  expect((await braid.run(id)).output).toEqual({ orders: { count: 0 } });

  await card(page, "user").click();
  await press(page, "Rerun from here");
  await confirm(page, "Rerun");
  await expect(card(page, "account")).toHaveAccessibleName("account, pending");
  await braid.take("user");
  await expect(page.getByRole("region", { name: "Attempts" })).toContainText("Pass 2, attempt 1");
  await press(page, "Pause");
  await expect(status).toHaveText("Paused");
  await press(page, "Resume");
  await expect(status).toHaveText("Running");

  await press(page, "Cancel");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  expect((await braid.run(id)).status).toBe("running");
  await press(page, "Cancel");
  await confirm(page, "Cancel the run");
  await expect(status).toHaveText("Cancelled");
});

test("a run is migrated with a mapping, after a dry run", async ({ page, braid }) => {
  const id = await failedRun(braid);
  await braid.deploy(refresh.replace("account: {", "billing: {").replace("account]", "billing]"));
  await page.goto(`/runs/${id}`);
  await press(page, "Migrate");
  await expect(page.getByRole("dialog")).toContainText("Droppedaccount");
  await page.getByLabel("account becomes").selectOption("billing");
  await expect(page.getByRole("dialog")).not.toContainText("Dropped");
  expect((await braid.run(id)).version).toBe(1);
  await confirm(page, "Migrate");
  await expect(card(page, "billing")).toHaveAccessibleName("billing, completed");
});

test("a timer is fired and a signal sent, and the child run links back", async ({ page, braid }) => {
  await braid.deploy(refresh);
  await braid.deploy(onboarding);
  const id = await braid.start("onboarding", { input: { id: 1 } });
  await page.goto(`/runs/${id}?node=cool-off`);
  await press(page, "Fire the timer");
  await confirm(page, "Fire now");
  await press(page, "Signal");
  await page.getByLabel("Data").fill('{"by": "post"}');
  await confirm(page, "Send");
  expect((await braid.run(id)).nodes?.verified?.output).toEqual({ by: "post" });

  await press(page, "Close the panel");
  await page.getByRole("region", { name: "Child runs" }).getByRole("link", { name: "refresh" }).click();
  await expect(card(page, "user")).toBeVisible();
  await expect(page.getByRole("link", { name: id.slice(-8) })).toHaveAttribute("href", `/runs/${id}`);
});

test("a state machine takes a transition, and says why it refuses one", async ({ page, braid }) => {
  await braid.deploy(leave);
  await page.goto(`/runs/${await braid.start("leave-request")}`);
  await press(page, "submit");
  await page.getByLabel("Data").fill('{"days": 9}');
  await press(page, "Take it");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("guard");
  await page.getByLabel("Data").fill('{"days": 2}');
  await confirm(page, "Take it");
  await expect(page.getByRole("status", { name: "Status of the run" })).toContainText("State: submitted");
});

test("a foreach of 100,000 items is one node with a progress bar", async ({ page, braid }) => {
  await braid.deploy(backfill);
  const id = await braid.start("backfill", { input: { items: Array<number>(100_000).fill(0) } });
  await braid.complete("load");
  await braid.fail("load", "bad row");
  await page.goto(`/runs/${id}`);
  await expect(card(page, "load").getByRole("progressbar")).toHaveAttribute("aria-valuetext", "1 / 100,000, 1 failed");
  await expect(page.locator(".node-card")).toHaveCount(2);
});

test("a large graph is painted, and its nodes can be found and picked", async ({ page, braid }) => {
  const leaves = Array.from({ length: 2000 }, (_, i) => `  leaf${i}: {needs: root, type: set, with: {n: ${i}}}\n`);
  await braid.deploy(`flow: wide\nnodes:\n  root: {type: set}\n${leaves.join("")}`);
  await page.goto(`/runs/${await braid.start("wide")}`);
  await expect(page.getByRole("img", { name: "A graph of 2,001 nodes" })).toHaveAttribute("data-painted", "2001");
  await page.getByLabel("Find a node").fill("leaf1234");
  const output = page.getByRole("complementary", { name: "Node" }).getByRole("region", { name: "Output" });
  await expect(output).toContainText('"n": 1234');

  // The node that was found is now in the middle.
  await press(page, "Close the panel");
  await page.getByRole("group", { name: "Graph" }).click();
  await expect(output).toContainText('"n": 1234');
});
