// Run by test_languages.py, which writes "before", restarts the daemon and writes "after".
import assert from "node:assert/strict";
import { Client, v1 } from "../../clients/typescript/dist/index.js";
import { targetOf } from "../../clients/typescript/dist/target.js";

const usesTls = (address) => Boolean(targetOf(address).tls);
assert(!["localhost:1", "127.0.0.1:1", "[::1]:1", "http://memory.invalid:1"].some(usesTls));
assert(["https://localhost:1", "memory.invalid:1", "127.0.0.1.memory.invalid:1"].every(usesTls));

const client = new Client();
const other = client.agent("other");

await assert.rejects(other.recall({ question: "tea" }), { kind: "AgentNotFoundError" });
assert.deepEqual((await client.agent("other", { missingOk: true }).search({})).memories, []);
const stl = { content: { case: "stl", value: "[A] -> [B]\n[A] -> [" } };
await assert.rejects(other.write({ items: [stl] }), { kind: "StlError", line: 2 });
await assert.rejects(other.recall({ limit: -1 }), /uint32/);
await other.remember("tea");
assert.equal((await other.service(v1.AdminService).getSettings()).settings.decayRate, 0.9);
const admin = other.service(v1.AdminService);
const parts = [];
for await (const { data } of admin.backup()) parts.push({ data });
const sizeBytes = BigInt(parts.reduce((sum, { data }) => sum + data.length, 0));
const copy = client.agent("copy");
await copy.service(v1.AdminService).restore([{ sizeBytes }, ...parts]);
assert.equal((await copy.search({ query: "tea" })).memories[0].text, "tea");
const foreign = { cursor: { incarnation: "another", revision: 1n } };
await assert.rejects(other.watch(foreign), { kind: "CursorExpiredError" });
await assert.rejects(other.getStats({}, { timeoutMs: 0 }), { kind: "DeadlineExceededError" });
const stop = new AbortController();
const stopped = (await other.watch({}, { signal: stop.signal })).next();
stop.abort();
await assert.rejects(stopped, { name: "AbortError" });

const changes = await client.agent().watch();
console.log("subscribed");
for (const text of ["before", "after"]) {
  assert.equal((await changes.next()).value.event.value.items[0].memory.text, text);
}
const waiting = changes.next();
client.close();
await assert.rejects(waiting, { kind: "FailedPreconditionError" });
