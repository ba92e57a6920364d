import { defineConfig } from "@playwright/test";
import { execFileSync } from "node:child_process";

const chromium = process.env.BRAID_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

const disabled = [
  // The address bar's own pages cost as much to open as the console, and no test sees them.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,PreloadTopChromeWebUI",
  // No test opens a second page, so a process that is started ahead for one is wasted.
  "SpareRendererForSitePerProcess",
  // This list replaces Playwright's, so it repeats what uses the network or unsettles a test.
  "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate",
  "DestroyProfileOnBrowserClose,HttpsUpgrades,PaintHolding",
];

export default defineConfig({
  testDir: "tests",
  outputDir: "test-results/tests",
  globalSetup: `${import.meta.dirname}/tests/support/build.ts`,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-GB",
    timezoneId: "UTC",
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      args: [
        `--disable-features=${disabled.join()}`,
        // Without a graphics card, imitating one costs more than drawing plainly.
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    },
  },
});
