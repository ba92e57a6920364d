import type { Page } from "@playwright/test";
import type { Flow } from "../src/api/types";
import {
  box,
  button,
  dragEdge,
  edges,
  enter,
  expectDraft,
  flowText,
  problems,
  publish,
  saveState,
  typeAtEnd,
} from "./support/designer";
import { card, confirm, expect, test } from "./support/test";

const offer = (page: Page, title: string) =>
  page.getByRole("complementary", { name: "Palette" }).getByTitle(title, { exact: true });

test("a diamond is drawn, published, run, retried and approved", async ({ page, braid }) => {
  // A worker that is waiting for a task puts its function in the palette.
  const worker = expect(async () => braid.fail("charge", "card declined")).toPass();
  worker.catch(() => undefined);
  await page.goto("/new-flow");
  await enter(page, "Id", "order");

  const drop = async (title: string, x: number, y: number, id: string) => {
    await offer(page, title).dragTo(page.locator(".react-flow__pane"), { targetPosition: { x, y } });
    await expect(card(page, id)).toBeVisible();
  };
  await drop("Set values", 320, 120, "set");
  await drop("charge", 180, 280, "charge");
  await drop("Function", 460, 310, "func");
  await expect(card(page, "func")).toContainText('needs "ref"');
  await enter(page, "Id", "reserve");
  await enter(page, "Function", "reserve-stock");
  await drop("Human task", 320, 440, "human");
  await dragEdge(page, "set", "charge");
  await dragEdge(page, "set", "reserve");
  await dragEdge(page, "charge", "human");
  await dragEdge(page, "reserve", "human");
  const top = async (id: string) => (await card(page, id).boundingBox())?.y;
  expect(await top("reserve")).not.toBe(await top("charge"));
  await button(page, "Tidy the layout").click();
  await expect.poll(async () => (await top("reserve")) === (await top("charge"))).toBe(true);

  await publish(page);
  await expect(saveState(page)).toHaveText("No changes");
  expect((await braid.get<Flow>("/flows/order")).source).toBe(`flow: order
nodes:
  set:
    type: set
  charge:
    type: func
    ref: charge
    needs: [set]
  reserve:
    type: func
    ref: reserve-stock
    needs: [set]
  human:
    type: human
    needs: [charge, reserve]
`);

  await page.getByRole("link", { name: "order", exact: true }).click();
  await button(page, "Run").click();
  await button(page, "Start").click();
  await braid.complete("reserve-stock");
  await worker;
  await expect(card(page, "charge")).toHaveAccessibleName("charge, failed");
  await button(page.locator(".page-header"), "Retry").click();
  await braid.complete("charge");
  await card(page, "human").click();
  await button(page, "Complete").click();
  await expect(page.getByRole("status", { name: "Status of the run" })).toHaveText("Completed");
});

const careful = `# Kept by the billing team.
flow: careful
name: <img src=x onerror=alert(1)>
inputs:
  id: integer

nodes:
  # Comes first.
  first:
    type: set
    with: {big: 9007199254740993,   zip: 007, answer: no}  # exact

  second:
    needs: first
    type: func
    ref: work
    with:
      id: \${nodes.first.big}
`;

test("forms change only what they name, and undo takes each change back", async ({ page, braid }) => {
  await braid.deploy(careful);
  await page.goto("/flows/careful/edit");
  await expect(box(page, "Name").first()).toHaveValue("<img src=x onerror=alert(1)>");
  await box(page, "Required").selectOption("Yes");
  await button(page, "Schedule").click();
  await enter(page, "Result", "${nodes.first}");

  await card(page, "second").click();
  await button(page, "Retries and timeouts").click();
  await enter(page, "Attempts", "many");
  await problems(page)
    .getByRole("button", { name: /whole number/ })
    .click();
  await expect(box(page, "Attempts")).toBeFocused();
  await expect(box(page, "Attempts")).toHaveAccessibleDescription(/whole number/);
  await enter(page, "Attempts", "5");
  await button(page, "Add to Parameters").click();
  await expect(box(page, "Key 2 of Parameters")).toBeFocused();
  await enter(page, "Key 2 of Parameters", "limit");
  await enter(page, "limit", "9223372036854775807");
  // Text that is still in its box counts when another node is picked.
  await box(page, "Condition").fill("nodes.first.zip != ''");
  await card(page, "first").click();
  await expect(box(page, "big")).toHaveValue("9007199254740993");
  await expect(box(page, "zip")).toHaveValue("007");
  await enter(page, "Id", "second");
  await expect(page.getByText("“second” is already taken.")).toBeVisible();
  await enter(page, "Id", "seed");

  const edited = `# Kept by the billing team.
flow: careful
name: <img src=x onerror=alert(1)>
inputs:
  id: {type: integer, required: true}
triggers:
  - cron: 0 6 * * *

nodes:
  # Comes first.
  seed:
    type: set
    with: {big: 9007199254740993,   zip: 007, answer: no}  # exact

  second:
    needs: seed
    type: func
    ref: work
    when: nodes.seed.zip != ''
    with:
      id: \${nodes.seed.big}
      limit: 9223372036854775807
    retry:
      attempts: 5

output: \${nodes.seed}
`;
  await expectDraft(braid, "careful", edited);
  await expect(problems(page)).toHaveText("No problems");
  await expect(page.locator("main img")).toHaveCount(0);

  for (let step = 0; step < 10; step++) await page.keyboard.press("ControlOrMeta+z");
  await expect(saveState(page)).toHaveText("No changes");
  await expect(braid.get("/flows/careful/draft")).rejects.toThrow("404");
  for (let step = 0; step < 10; step++) await page.keyboard.press("ControlOrMeta+Shift+z");
  await expectDraft(braid, "careful", edited);
});

const pair = "flow: pair\nnodes:\n  a: {type: set}\n  b: {type: set, needs: a}\n";

test("the text and the canvas follow each other, with faults on the line and the node", async ({ page, braid }) => {
  await braid.deploy(pair);
  await page.goto("/flows/pair/edit?panel=text");
  await typeAtEnd(page, "  c: {type: set, needs: b, join: some}\n");
  await expect(card(page, "c")).toHaveAccessibleName(/^c, "some" is not one of/);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("some");
  await button(page, "Publish").click();
  await expect(page.getByRole("dialog")).toContainText("Line 5");
  await expect(button(page.getByRole("dialog"), "Publish")).toBeDisabled();
  await page.keyboard.press("Escape");

  await typeAtEnd(page, "  d: [");
  await expect(problems(page)).toContainText("Not valid YAML");
  await expect(card(page, "c")).toBeVisible();
  await expect(offer(page, "Sleep")).toBeDisabled();
  await button(page, "Undo").click();

  // From here on, only the keyboard.
  await expect(offer(page, "Sleep")).toBeEnabled();
  await card(page, "c").press("Enter");
  await page.keyboard.press("Delete");
  await expect(flowText(page)).not.toContainText("some");
  await expect(page.getByRole("group", { name: "Graph" })).toBeFocused();
  await page.keyboard.press("a");
  await page.keyboard.type("sleep\n");
  await expect(flowText(page)).toContainText("for: 1m");
  await expect(card(page, "sleep")).toBeFocused();
  await page.getByRole("tab", { name: "YAML" }).press("ArrowLeft");
  await card(page, "sleep").press("Enter");
  await expect(box(page, "Id")).toBeFocused();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await expect(card(page, "sleep")).toBeFocused();
  await page.keyboard.press("Enter");
  await enter(page, "Add a node that it needs", "b");
  await page.getByLabel("Edge from a to b").press("Enter");
  await page.keyboard.press("Delete");
  await expect(edges(page)).toHaveCount(1);
  const sleep = "  sleep:\n    type: sleep\n    needs: [b]\n    with:\n      for: 1m\n";
  await expectDraft(braid, "pair", pair.replace(", needs: a", "") + sleep);
});

test("a draft is tried, compared, published and rolled back", async ({ page, braid }) => {
  const live = () => braid.get<Flow>("/flows/pair").then((flow) => flow.live);
  await braid.deploy(pair);
  await page.goto("/flows/pair/edit?panel=text");
  await page.route("**/draft", (route) => (route.request().method() === "PUT" ? route.abort() : route.continue()));
  await typeAtEnd(page, "inputs: {n: integer}\noutput: ${input.n}\n");
  await expect(page.getByRole("alert")).toContainText("The draft is not saved");
  await page.unroute("**/draft");
  await expect(saveState(page)).toHaveText("Draft saved");
  await page.reload();

  await button(page, "Trial run").click();
  await enter(page, "n", "9007199254740993");
  await expect(page.getByRole("region", { name: "Output" })).toContainText("9007199254740993");
  expect(await live()).toBe(1);
  await button(page, "Back to editing").click();

  await button(page, "Changes").click();
  await expect(page.locator(".cm-changedLine")).toHaveText(["inputs: {n: integer}", "output: ${input.n}"]);
  await button(page, "Back").click();
  await publish(page);
  await expect(page.locator(".page-header")).toContainText("Version 2 is live");

  await button(page, "Versions").click();
  await button(page, "Roll back to version 1").click();
  await button(page, "Make it live").click();
  await expect.poll(live).toBe(1);
  await button(page.getByRole("dialog", { name: "Versions" }), "Close").click();
  await button(page, "Load version 1").click();
  await expect(flowText(page)).not.toContainText("inputs");
});

test("two editors do not overwrite each other unawares", async ({ page, braid }) => {
  await braid.deploy(pair);
  await page.goto("/flows/pair/edit?panel=text");
  await expect(card(page, "a")).toBeVisible();
  await braid.call("PUT", "/flows/pair/draft", { text: `${pair}# theirs\n`, base: 1 });

  await typeAtEnd(page, "# mine\n");
  await expect(saveState(page)).toHaveText("Not saved");
  await page.getByRole("link", { name: "pair", exact: true }).click();
  await page.goBack();
  await button(page, "Compare and choose").click();
  await expect(page.locator(".cm-deletedLine")).toHaveText("# theirs");
  await expectDraft(braid, "pair", `${pair}# theirs\n`);
  await button(page, "Overwrite theirs").click();
  await expectDraft(braid, "pair", `${pair}# mine\n`);

  const dialog = page.getByRole("dialog");
  await button(page, "Publish").click();
  await expect(dialog).toContainText("changes from version 1");
  await braid.deploy(`${pair}# urgent\n`);
  await button(dialog, "Publish").click();
  await expect(page.locator(".cm-deletedLine")).toHaveText("# urgent");
  await expect(button(dialog, "Publish")).toBeDisabled();
  await dialog.getByLabel("Replace version 2").check();
  await button(dialog, "Publish").click();
  await expect(page.locator(".page-header")).toContainText("Version 3 is live");
});

const process = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
  <process id="claim">
    <startEvent id="begin"/>
    <userTask id="review" name="&lt;b&gt;Prüfen&lt;/b&gt;"/>
    <sequenceFlow id="f" sourceRef="begin" targetRef="review"/>
  </process>
</definitions>`;

test("state machines and BPMN are drawn, and edited as text", async ({ page }) => {
  await page.goto("/new-flow");
  await page.getByLabel("State machine").check();
  await enter(page, "Id", "leave");
  await typeAtEnd(page, "  - {from: rejected, to: approved, trigger: overrule}\n");
  await expect(page.locator(".edge-label", { hasText: "overrule" })).toBeVisible();

  await page.getByRole("link", { name: "Flows" }).first().click();
  await page.getByRole("link", { name: "New flow" }).click();
  await page.getByLabel("Existing text").check();
  await box(page, "Text").fill(process);
  await button(page, "Create").click();
  await expect(card(page, "review")).toContainText("<b>Prüfen</b>");
  await card(page, "review").click();
  await flowText(page).press("End");
  await page.keyboard.insertText('<endEvent id="done"/><sequenceFlow id="g" sourceRef="review" targetRef="done"/>');
  await expect(edges(page)).toHaveCount(2);
  await publish(page);
  await expect(page.locator(".page-header")).toContainText("Version 1 is live");
});

const file = (...processes: string[]) =>
  `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">${processes.join("\n")}</definitions>`;

const oneTask = (id: string, task: string) => `<process id="${id}" isExecutable="true">
  <startEvent id="${id}-start"/><userTask id="${task}"/>
  <sequenceFlow id="${id}-flow" sourceRef="${id}-start" targetRef="${task}"/>
</process>`;

test("each process of a file is tried, and none replaces another file's unasked", async ({ page, braid }) => {
  await braid.deploy(file(oneTask("hire", "screen"), oneTask("equip", "order")), "application/xml");
  await braid.deploy(file(oneTask("equip", "lease")), "application/xml");
  await page.goto("/flows/hire/edit");
  await page.getByRole("tab", { name: "equip" }).click();
  await button(page, "Trial run").click();
  await button(page, "Start").click();
  await expect(card(page, "order")).toHaveAccessibleName("order, waiting");

  const dialog = page.getByRole("dialog");
  await button(page, "Publish").click();
  await expect(dialog).toContainText("Version 2 of equip is live, and this text did not begin from it");
  await expect(button(dialog, "Publish")).toBeDisabled();
  await dialog.getByLabel("Replace version 2 of equip").check();
  await confirm(page, "Publish");
  expect((await braid.get<Flow>("/flows/equip")).source).toContain('id="order"');
  await expect(page.getByText("Version 3 of equip is live")).toBeVisible();

  // Each flow keeps the file that last changed it. Files that differ only in other processes are no cause to ask.
  await braid.deploy(file(oneTask("hire", "meet"), oneTask("equip", "order")), "application/xml");
  await page.goto("/flows/hire/edit");
  await button(page, "Publish").click();
  await expect(button(dialog, "Publish")).toBeEnabled();
});

test("a flow of thousands of nodes is edited", async ({ page, braid }) => {
  const nodes = Array.from({ length: 2000 }, (_, i) => `  n${i + 1}: {type: set, needs: n${i >> 1}}\n`);
  const large = `flow: large\nnodes:\n  n0: {type: set}\n${nodes.join("")}`;
  await braid.deploy(large);
  await page.goto("/flows/large/edit");
  await page.getByLabel("Find a node").fill("n500");
  await enter(page, "Id", "hub");
  await expectDraft(braid, "large", large.replace(/\bn500\b/g, "hub"));
  await button(page, "Remove the node").click();
  await expect(page.getByRole("img", { name: "A graph of 2,000 nodes" })).toBeVisible();
});
