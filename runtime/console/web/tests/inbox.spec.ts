import type { Page } from "@playwright/test";
import type { InboxItem } from "../src/api/types";
import { Braid } from "./support/braid";
import { expense } from "./support/flows";
import { confirm, expect, press, rowsOf, test } from "./support/test";

async function claimExpense(braid: Braid) {
  await braid.deploy(expense);
  const id = await braid.start("expense-claim", { input: { amount: 6200 } });
  await braid.complete("check");
  return id;
}

async function signIn(page: Page, token: string) {
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
}

test("a task of my group is claimed and approved with its form", async ({ page, braid }) => {
  const id = await claimExpense(braid);
  await page.goto("/inbox?view=groups");
  await page.getByLabel("Your name").fill("approver");
  await page.getByLabel("Your groups").fill("managers");
  await page.keyboard.press("Enter");
  await press(page, "Approve the claim");
  await expect(page.getByRole("region", { name: "Details" })).toContainText('"amount": 6200');

  await page.getByRole("tab", { name: "Mine" }).click();
  await expect(page.getByRole("heading", { name: "No open tasks" })).toBeVisible();
  await press(page, "Claim");
  await expect(rowsOf(page, "Tasks")).toContainText("approver");
  await page.getByLabel("approved").selectOption("Yes");
  await page.getByLabel("limit").fill("9007199254740993");
  await page.getByLabel("comment").fill("007");
  await press(page, "Complete");
  await expect(page.getByRole("heading", { name: "No open tasks" })).toBeVisible();

  await page.goto(`/runs/${id}?node=approve`);
  await expect(page.getByRole("region", { name: "Output" })).toContainText(
    '"approved": true, "comment": "007", "limit": 9007199254740993',
  );
  await expect(page.getByRole("region", { name: "Attempts" })).toContainText("By approver");
});

test("a task is reassigned and sent back, and whoever comes second is told", async ({ page, braid }) => {
  await claimExpense(braid);
  await page.goto("/inbox");
  await press(page, "Approve the claim");
  await press(page, "Reassign");
  await page.getByLabel("To groups").fill("finance");
  await confirm(page, "Reassign");
  await expect(rowsOf(page, "Tasks")).toContainText("finance");
  await page.getByLabel("approved").selectOption("No");
  await press(page, "Send to another step");
  await page.getByRole("dialog").getByRole("combobox").selectOption("check");
  await confirm(page, "Complete and send");

  await braid.complete("check");
  const [task] = (await braid.get<{ items: InboxItem[] }>("/inbox")).items;
  await page.goto(`/inbox?task=${task?.id ?? ""}`);
  await page.getByLabel("approved").selectOption("No");
  await page.route("**/complete", async (route) => {
    await braid.post(`/inbox/${task?.id ?? ""}/complete`, { user: "quicker", output: { approved: true } });
    await route.continue();
  });
  await press(page, "Complete");
  await expect(page.getByText('"quicker" has already completed the task')).toBeVisible();
  await expect(page.getByRole("heading", { name: "This task is no longer open" })).toBeVisible();
});

test.describe("with tokens", () => {
  test.use({
    tokens: `tokens:
  - {name: admin, roles: [operator, deployer, worker], token: the-token-of-the-admin}
  - {name: manager, role: viewer, groups: [managers], token: the-token-of-the-manager}`,
  });

  test("a link asks for a token, and offers what its role allows", async ({ page, server }) => {
    const admin = new Braid(server.url, "the-token-of-the-admin");
    const id = await claimExpense(admin);
    await page.goto(`/runs/${id}?node=approve`);
    await signIn(page, "a-token-that-is-wrong");
    await expect(page.getByRole("alert")).toHaveText("The server does not know this token.");
    await signIn(page, "the-token-of-the-manager");

    await page.getByLabel("approved").selectOption("Yes");
    await expect(page.getByRole("button", { name: /^(Cancel|Skip|Pause)$/ })).toHaveCount(0);
    await press(page, "Complete");
    await expect(page.getByRole("region", { name: "Attempts" })).toContainText("By manager");

    await admin.call("PUT", "/flows/expense-claim/draft", { text: `${expense}description: Soon\n`, base: 1 });
    await page.goto("/flows/expense-claim/edit");
    await expect(page.getByRole("note")).toContainText("This is a draft by admin");
    await expect(page.locator(".cm-changedLine")).toHaveText("description: Soon");
    await expect(page.locator("main :is(button, [contenteditable=true])")).toHaveCount(0);

    await press(page, "Sign out");
    await signIn(page, "the-token-of-the-admin");
    await press(page, "Publish");
    await confirm(page, "Publish");
    await expect(page.locator(".page-header")).toContainText("Version 2 is live");
  });
});
