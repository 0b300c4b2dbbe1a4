// Times calls of the package for benchmarks/speed, with the orders of clients/go/internal/bench.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Memory, v1 } from "./dist/index.js";

const wasm = await WebAssembly.compile(readFileSync(new URL("dist/stg.wasm", import.meta.url)));
const methods = [...v1.MemoryService.methods, ...v1.AdminService.methods];
const memories = new Map();

/** Returns the call, ready to be timed. */
function prepare(agent, method, requests) {
  const memory = memories.get(agent);
  switch (method.name) {
    case "Export":
      return () => ({ data: memory.export() });
    case "Import": {
      const file = Buffer.concat(requests.map(({ data }) => data));
      return () => ({ report: memory.import(file) });
    }
    case "DeleteAgent":
      return () => void memories.delete(agent);
    default:
      return () => memory.call(method, requests[0]);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { agent, method: path, calls } = JSON.parse(line);
  if (!memories.has(agent)) memories.set(agent, await Memory.create({ wasm }));
  const method = methods.find(({ parent, name }) => path === `/${parent.typeName}/${name}`);
  const [seconds, replies] = [[], []];
  for (const parts of calls) {
    const requests = parts.map((part) => fromBinary(method.input, Buffer.from(part, "base64")));
    const call = prepare(agent, method, requests);
    const start = performance.now();
    const reply = call();
    seconds.push((performance.now() - start) / 1000);
    const encoded = toBinary(method.output, create(method.output, reply));
    replies.push([Buffer.from(encoded).toString("base64")]);
  }
  console.log(JSON.stringify({ seconds, replies }));
}
