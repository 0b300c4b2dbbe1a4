// Remembers, recalls, streams a propagation and watches. It needs a running daemon: `stg serve`.
import { Client } from "@stg-daemon/client";

const client = new Client();
const memory = client.agent();
const changes = await memory.watch();

const notes = ["Ada moved to Lisbon in March", "Lisbon is known for its yellow trams"];
for (const note of notes) await memory.remember(note, { thread: "tour" });

const question = "Where did Ada move?";
const { memories } = await memory.recall({ question });
for (const { text } of memories) console.log("recalled:", text);

for await (const { event } of memory.propagate({ recall: { question } })) {
  console.log("propagation:", event.case);
}

let seen = 0;
for await (const { event } of changes) {
  if (event.case === "change") console.log("watched:", event.value.items[0].memory?.text);
  if (++seen === notes.length) break;
}
client.close();
