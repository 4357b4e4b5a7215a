// Opens a page, uses it as a person would, and prints as JSON how long each step took, in ms.
// A step lasts from the input event to the end of the frame that shows its result.
import { launch, load, watch } from "../test/browser.js";

/** Between steps, so that none is charged for the one before. */
const PAUSE = 200;

const [path, typed] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const faults = watch(page);

await page.addInitScript(() => {
  /** @param {number} start */
  const untilPainted = (start) => new Promise((resolve) => requestAnimationFrame(() => {
    // A message that is sent during a frame arrives once that has been painted.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now() - start);
    port2.postMessage("");
  }));
  for (const type of ["pointerup", "keydown"]) {
    addEventListener(type, ({ timeStamp }) => {
      Reflect.set(window, "began", timeStamp);
    }, true);
  }
  // These follow the page's own handlers.
  for (const type of ["click", "input", "keydown"]) {
    addEventListener(type, () => {
      Reflect.set(window, "step", untilPainted(Reflect.get(window, "began")));
    });
  }
  new MutationObserver((_, observer) => {
    if (!document.querySelector("main")) return;
    Reflect.set(window, "step", untilPainted(0));
    observer.disconnect();
  }).observe(document, { childList: true, subtree: true });
});

/** @type {{kind: string, what: string, ms: number}[]} */
const steps = [];

/**
 * @param {string} kind
 * @param {string} what
 * @param {Promise<unknown>} action
 */
async function step(kind, what, action) {
  await action;
  steps.push({ kind, what, ms: await page.evaluate(() => Reflect.get(window, "step")) });
  await page.waitForTimeout(PAUSE);
}

/** @type {(what: string, selector: string, text?: string) => Promise<void>} */
const click = (what, selector, hasText) =>
  step("click", what, page.locator(selector, { hasText }).first().click());
/** @type {(what: string, key: string) => Promise<void>} */
const press = (what, key) => step("key", `${what} ${key}`, page.keyboard.press(key));

await step("load", "load", load(page, path));
for (const by of ["unit", "namespace", "section", "directory"]) {
  await click(`group by ${by}`, ".options button", by);
  await click(`${by}: zoom`, "canvas");
  await click(`${by}: zoom or select`, "canvas");
  await click(`${by}: sort by name`, ".head button", "Name");
  await click(`${by}: sort by file`, ".head button", "File");
  await click(`${by}: a row`, "[aria-level='1']");
  for (const key of ["ArrowDown", "ArrowDown", "Backspace"]) await press(`${by}: table`, key);
  await page.evaluate((id) => location.assign(`#by=${id}`), by);
  await page.locator("input").focus();
  await page.waitForTimeout(PAUSE);
  for (const key of typed) await press(`${by}: search`, key);
  for (let left = typed.length; left > 0; left--) await press(`${by}: search`, "Backspace");
}
await click("memory", ".options button", "memory");
await click("file", ".options button", "file");
await click("findings", ".tabs button", "Findings");
await page.locator("input").focus();
for (const key of typed) await press("findings: search", key);
await browser.close();
console.log(JSON.stringify({ steps, faults }));
