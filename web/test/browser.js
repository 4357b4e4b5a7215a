// Drives pages in the Chromium that is installed, and fails on anything that a page must not do.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((each) => join(each, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(executablePath, "chromium is not on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Gathers console messages, errors, dialogs, and requests for anything but a page itself.
 * @param {import("playwright-core").Page} page
 */
export function watch(page) {
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`error: ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => {
    if (!request.isNavigationRequest() || !request.url().startsWith("file:")) {
      faults.push(`request: ${request.url()}`);
    }
  });
  return faults;
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} path
 */
export async function load(page, path, fragment = "") {
  await page.goto(pathToFileURL(path).href + fragment);
  await page.locator("main, .failure").waitFor();
}
