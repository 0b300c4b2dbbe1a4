// Opens a page in headless Chromium, and prints as JSON what a function returns there.
// Standard input: {chromium, url, script, argument}.
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const { chromium } = createRequire(new URL("../../clients/", import.meta.url))("playwright-core");
const job = await json(process.stdin);
const browser = await chromium.launch({ executablePath: job.chromium });
try {
  const page = await browser.newPage();
  page.on("pageerror", console.error);
  await page.goto(job.url, { timeout: 0 });
  console.log(JSON.stringify(await page.evaluate(`(${job.script})(${JSON.stringify(job.argument)})`)));
} finally {
  await browser.close();
}
