import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: ["measure.ts", "screenshots.ts"],
  outputDir: "../test-results/tools",
  use: { contextOptions: { reducedMotion: "no-preference" } },
  workers: 1,
  timeout: 600_000,
});
