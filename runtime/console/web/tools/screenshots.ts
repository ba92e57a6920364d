import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Page } from "@playwright/test";
import type { InboxItem, Refusal } from "../src/api/types";
import type { Braid } from "../tests/support/braid";
import { root } from "../tests/support/build";
import { montage } from "../tests/support/corpus";
import { backfill, expense, leave, onboarding, refresh } from "../tests/support/flows";
import { test } from "../tests/support/test";

const fulfilment = `flow: order-fulfilment
nodes:
  validate: {name: Validate the order, type: func, ref: validate}
  reserve: {name: Reserve stock, needs: validate, type: func, ref: reserve, foreach: "\${input.lines}"}
  charge: {name: Charge the card, needs: validate, type: func, ref: charge, retry: {delay: 200ms}}
  screen: {name: Screen for fraud, needs: validate, type: func, ref: screen}
  review: {name: Review the risk, needs: screen, type: human, with: {groups: [risk]}}
  pack: {name: Pack the parcel, needs: [reserve, charge], type: func, ref: pack}
  invoice: {name: Write the invoice, needs: charge, type: func, ref: invoice}
  ship: {name: Book the carrier, needs: [pack, review, invoice], type: func, ref: ship}
  notify: {name: Tell the customer, needs: ship, type: mq, ref: mail.send}
`;

/** Gives every page something to show, and returns the address of each picture. */
async function setScene(braid: Braid): Promise<Record<string, string>> {
  const work = async (ref: string, ms: number, output?: unknown) => {
    const task = await braid.take(ref);
    await setTimeout(ms);
    await braid.complete(task, output);
  };
  for (const flow of [refresh, expense, leave, backfill, onboarding, fulfilment, montage()]) await braid.deploy(flow);

  const large = await braid.start("montage");
  for (let round = 0; round < 3; round++)
    await Promise.all((await braid.fetch("tile", 150)).map((task) => braid.complete(task)));
  await braid.fail("tile", "the image is truncated");
  const many = await braid.start("backfill", { input: { items: Array<number>(100_000).fill(0) } });
  await Promise.all((await braid.fetch("load", 300)).map((task) => braid.complete(task)));

  let completed = "";
  for (let id = 1001; id < 1009; id++) {
    completed = await braid.start("customer-refresh", { input: { id }, key: `customer-${id}` });
    for (const ref of ["user", "orders", "account"]) await work(ref, 30, { id });
  }
  const failed = await braid.start("customer-refresh", '{"input": {"id": 9007199254740993}, "key": "customer-7"}');
  await work("user", 200, { tier: "gold", tags: ["newsletter"] });
  await work("account", 300);
  for (let attempt = 0; attempt < 2; attempt++) {
    const task = await braid.take("orders");
    await setTimeout(250);
    await braid.fail(task, "the orders service answered 503 Service Unavailable", false);
  }
  await braid.deploy(
    refresh.replace("attempts: 2", "attempts: 5").replace("account: {", "billing: {").replace("account]", "billing]"),
  );

  await braid.start("expense-claim", { input: { amount: 6200, purpose: "Conference travel" }, key: "claim-2291" });
  await braid.complete("check");
  const [task] = (await braid.get<{ items: InboxItem[] }>("/inbox")).items;
  const process = await braid.deploy(
    readFileSync(join(root, "examples/expense-claim/claim.bpmn"), "utf8"),
    "application/xml",
  );
  const bpmn = await braid.start(process.flow, { input: { claim: "2292", amount: 6200, employee: "employee-1" } });
  const machine = await braid.start("leave-request");
  await braid.post(`/runs/${machine}/transitions/submit`, { days: 2 });
  await braid.post("/events/customers.created", { id: "seven" });
  const waiting = await braid.start("onboarding", { input: { id: 12 } });

  const live = await braid.start("order-fulfilment", {
    key: "order-48213",
    input: { order: 48213, lines: ["A-100", "A-220", "B-310", "C-480"] },
  });
  await work("validate", 120);
  await work("screen", 340);
  await braid.fail("charge", "the gateway timed out", false);
  await work("charge", 260);
  for (let line = 0; line < 3; line++) await work("reserve", 80);
  await Promise.all([braid.take("reserve"), braid.take("invoice")]);

  const [refusal] = (await braid.get<{ events: Refusal[] }>("/refused-events")).events;
  return {
    run: `/runs/${live}`,
    "run-timeline": `/runs/${live}?view=timeline`,
    "run-task": `/runs/${live}?node=review`,
    "run-failed": `/runs/${failed}?node=orders`,
    "run-failed-timeline": `/runs/${failed}?view=timeline`,
    "run-history": `/runs/${failed}?view=history`,
    "run-replay": `/runs/${completed}?at=8`,
    "run-waiting": `/runs/${waiting}?node=cool-off`,
    "run-machine": `/runs/${machine}`,
    "run-bpmn": `/runs/${bpmn}`,
    "run-large": `/runs/${large}`,
    "run-large-near": `/runs/${large}?node=mProject_ID0000003`,
    "run-foreach": `/runs/${many}?node=load`,
    overview: "/",
    runs: "/runs",
    flows: "/flows",
    flow: "/flows/customer-refresh",
    "flow-source": "/flows/customer-refresh?view=source",
    "flow-changes": "/flows/customer-refresh?view=changes",
    designer: "/flows/order-fulfilment/edit?node=charge",
    "new-flow": "/new-flow",
    inbox: `/inbox?task=${task?.id ?? ""}`,
    "dead-letters": "/dead-letters",
    "refused-events": `/refused-events?event=${refusal?.id ?? ""}`,
    "not-found": "/runs/nothing",
  };
}

async function settle(page: Page) {
  await page.getByRole("main").waitFor();
  await page.waitForFunction(() => !document.querySelector(".loading"));
  await setTimeout(700);
}

async function shoot(page: Page, name: string) {
  await settle(page);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await setTimeout(300);
    await page.screenshot({ path: `test-results/screenshots/${name}-${colorScheme}.png` });
  }
}

test("every page, light and dark", async ({ page, braid }) => {
  for (const name of ["", "runs", "flows", "inbox", "dead-letters", "refused-events"]) {
    await page.goto(`/${name}`);
    await shoot(page, `empty-${name || "overview"}`);
  }
  const pages = await setScene(braid);
  for (const [name, address] of Object.entries(pages)) {
    await page.goto(address);
    await shoot(page, name);
    if (name === "run") await page.screenshot({ path: join(root, "docs/console.png") });
    if (name === "run-history" || name === "flow") {
      await page.getByRole("button", { name: /^(Migrate|Run)$/ }).click();
      await shoot(page, `${name}-dialog`);
    }
  }
  await page.setViewportSize({ width: 420, height: 800 });
  for (const name of ["run", "inbox", "overview"]) {
    await page.goto(pages[name] ?? "");
    await shoot(page, `narrow-${name}`);
  }
});

test.describe(() => {
  test.use({ tokens: "tokens: [{name: viewer, role: viewer, token: a-token-for-pictures}]" });
  test("signing in", async ({ page }) => {
    await page.goto("/");
    await shoot(page, "sign-in");
  });
});
