// Prints the package's size, and its speed in headless Chromium: `npm run bench`.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const SENTENCES = 10_000;
const QUESTIONS = 1_000;

async function measure([sentences, questions]) {
  const { Memory } = await import("/index.js");
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const word = () => `w${Math.floor(20_000 ** random())}`; // Zipf's law, over 20,000 words.
  const texts = (count, words) =>
    Array.from({ length: count }, () => Array.from({ length: words }, word).join(" "));
  const timings = {};
  const time = async (name, inputs, call) => {
    const start = performance.now();
    let last;
    for (const input of inputs) last = call(input);
    last = await last;
    timings[name] = +((performance.now() - start) / inputs.length).toPrecision(2);
    return last;
  };
  const memory = await time("fetch and start", [{}], Memory.create);
  await time("addEpisode", texts(sentences, 12), (text) => memory.addEpisode(text));
  await time("recall", texts(questions, 4), (text) => memory.recall(text));
  await time("search", texts(questions, 4), (text) => memory.search(text));
  await time("dream", [{}], () => memory.dream());
  const file = await time("export", [{}], () => memory.export());
  const other = await Memory.create();
  await time("import", [file], () => other.import(file));
  return timings;
}

for (const name of ["stg.wasm", "index.js"]) {
  const bytes = readFileSync(`dist/${name}`);
  const [plain, gzip, brotli] = [bytes, gzipSync(bytes), brotliCompressSync(bytes)].map((it) =>
    Math.round(it.length / 1000),
  );
  console.log(`${name}: ${plain} kB, ${gzip} kB with gzip, ${brotli} kB with Brotli`);
}

const places = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const browser = await chromium.launch({ executablePath: places.find(existsSync) });
const page = await browser.newPage();
await page.route("**", (route) => {
  const { pathname } = new URL(route.request().url());
  return route.fulfill(pathname === "/" ? { contentType: "text/html" } : { path: `dist${pathname}` });
});
await page.goto("http://localhost/");
console.log(`Mean ms per call, with ${SENTENCES} sentences:`);
console.table(await page.evaluate(measure, [SENTENCES, QUESTIONS]));
await browser.close();
