import { onboarding, refresh } from "./support/flows";
import { card, confirm, expect, press, rowsOf, test } from "./support/test";

test("the overview counts runs and queues, and dead letters are retried in bulk", async ({ page, braid }) => {
  await braid.deploy(refresh);
  for (const id of [1, 2, 3]) await braid.start("customer-refresh", { input: { id } });
  for (const ref of ["user", "orders", "account"]) await braid.complete(ref);
  await braid.fail("user", "the directory is down");
  await braid.fail("user", "the directory is down");
  await braid.start("customer-refresh", { input: { id: 4 } });

  await page.goto("/");
  await expect(page.locator(".tile strong")).toHaveText(["1", "1", "2", /^≈ .*s$/, "2"]);
  await expect(page.getByRole("img", { name: /^Failures: at most [12]$/ })).toBeVisible();
  await expect(rowsOf(page, "Executors").filter({ hasText: "user" })).toContainText("None subscribed");
  await expect(rowsOf(page, "Executors").filter({ hasText: "http" })).toContainText("0 of");

  await page.getByRole("main").getByRole("link", { name: "Dead letters" }).click();
  await expect(rowsOf(page, "Dead letters")).toContainText(["the directory is down", "the directory is down"]);
  await press(page, "Retry all");
  await confirm(page, "Retry them");
  await expect(page.getByText("Retrying 2 dead letters")).toBeVisible();
  await expect(page.getByRole("heading", { name: "No dead letters" })).toBeVisible();
  expect(await braid.fetch("user", 10)).toHaveLength(3);
});

test("runs are searched and paged, and the search is in the link", async ({ page, braid }) => {
  await braid.deploy(refresh);
  const start = (key: string) => braid.start("customer-refresh", { input: { id: 1 }, key });
  const odd = "a/../b?x=1#y & 100%";
  await braid.post(`/runs/${await start(odd)}/cancel`);
  await Promise.all(Array.from({ length: 54 }, (_, i) => start(`key-${i}`)));
  const rows = rowsOf(page, "Runs");

  await page.goto("/runs");
  await expect(rows).toHaveCount(50);
  await press(page, "Load more");
  await expect(rows).toHaveCount(55);
  await page.getByLabel("Status").selectOption("cancelled");
  await expect(rows).toHaveCount(1);
  await press(page, "Clear");
  await page.getByLabel("Business key").fill(odd);
  await page.keyboard.press("Enter");
  await page.reload();
  await expect(rows).toHaveCount(1);
  await expect(rows).toContainText(odd);
  await page.getByLabel("Started before").fill("2020-01-01T00:00");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "No run matches" })).toBeVisible();
});

test("a refused event shows its reason and data", async ({ page, braid }) => {
  await braid.deploy(onboarding);
  await braid.post("/events/customers.created", { id: "seven" });
  await page.goto("/refused-events");
  await press(page, "customers.created");
  const panel = page.getByRole("complementary", { name: "Event" });
  await expect(panel.getByRole("alert")).toContainText("integer");
  await expect(panel.getByRole("region", { name: "Data" })).toContainText('"id": "seven"');
});

test("a flow's versions are compared and rolled back, and the flow is disabled", async ({ page, braid }) => {
  const name = "订单.v2";
  await braid.deploy(`flow: ${name}\nnodes:\n  constructor: {type: set}\n`);
  await braid.deploy(`flow: ${name}\nnodes:\n  second: {type: set}\n`);
  await page.goto("/flows");
  await page.getByRole("link", { name }).click();
  await expect(card(page, "second")).toBeVisible();
  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(page.getByRole("region", { name: "Changes" })).toContainText(/constructor.*second/);

  await page.getByRole("tab", { name: "Graph" }).click();
  await page.getByRole("button", { name: "Version 1" }).click();
  await expect(card(page, "constructor")).toBeVisible();
  await press(page, "Roll back to this version");
  await confirm(page, "Make it live");
  await press(page, "Disable");
  await confirm(page, "Disable");
  await expect(page.getByRole("button", { name: "Run", exact: true })).toBeDisabled();
  expect(await braid.get(`/flows/${name}`)).toMatchObject({ live: 1, disabled: true });
});

test("the keyboard reaches every page, and each says when it is empty or cannot load", async ({ page, server }) => {
  await page.goto("/runs/nothing");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  const empty = {
    o: "Nothing has run yet",
    r: "No runs yet",
    f: "No flows yet",
    i: "No open tasks",
    e: "No refused events",
  };
  for (const [key, name] of Object.entries(empty)) {
    await page.keyboard.type(`g${key}`);
    await expect(page.getByRole("heading", { name })).toBeVisible();
    await expect(page.getByRole("main")).toBeFocused();
  }

  await press(page, "Dark theme");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.getByRole("heading", { name: empty.e })).toBeVisible();

  await server.stop();
  await page.keyboard.press("/");
  await page.getByRole("combobox").fill("dead");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL("/dead-letters");
  await expect(page.getByRole("main")).toContainText("The server cannot be reached");
});
