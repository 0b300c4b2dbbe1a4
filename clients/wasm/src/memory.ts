import {
  create,
  type DescMessage,
  type DescMethodUnary,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { StgError } from "../../typescript/src/error.js";
import * as v1 from "../../typescript/src/gen/index.js";
import { Core, type Source } from "./core.js";

const calls = v1.MemoryService.method;

type Fields<Schema extends DescMessage> = Omit<MessageInitShape<Schema>, "$typeName">;
type Content = MessageInitShape<typeof v1.WriteItemSchema>["content"];

/** The fields of `stg.v1.Settings`, such as `decayRate` and `manualTicks`, and these. */
export interface MemoryOptions extends Fields<typeof v1.SettingsSchema> {
  /** Returns epoch milliseconds. Default: `Date.now`. */
  clock?: () => number;
  /** `stg.wasm`, compiled or not. Default: fetched from beside this script. */
  wasm?: Source;
}

/** One agent's memory, in this thread. It lasts until the page closes: `export` keeps it. */
export class Memory {
  private constructor(private readonly core: Core) {}

  static async create({ clock, wasm, ...settings }: MemoryOptions = {}): Promise<Memory> {
    const unknown = Object.keys(settings).find((name) => !(name in v1.SettingsSchema.field));
    if (unknown) throw new StgError("InvalidArgumentError", `there is no setting ${unknown}`);
    const memory = new Memory(await Core.create(wasm, clock ?? Date.now));
    if (Object.keys(settings).length) memory.call(v1.AdminService.method.configure, { settings });
    return memory;
  }

  /** Makes any unary call that needs no daemon, such as `v1.MemoryService.method.getStats`. */
  call<In extends DescMessage, Out extends DescMessage>(
    method: DescMethodUnary<In, Out>,
    request?: MessageInitShape<In>,
  ): MessageShape<Out> {
    const bytes = toBinary(method.input, create(method.input, request));
    return fromBinary(method.output, this.core.call(method.name, bytes));
  }

  /** Creates a concept or defines it anew, and returns its id. */
  addConcept(name: string, definition = ""): string {
    return this.#write({ case: "concept", value: { name, definition } })[0];
  }

  /** Stores a sentence or a passage, and returns its id. */
  addEpisode(text: string, details: Omit<Fields<typeof v1.EpisodeInputSchema>, "text"> = {}): string {
    return this.#write({ case: "episode", value: { ...details, text } })[0];
  }

  /** Stores a mood, with valence from -1 to 1 and arousal from 0 to 1. Returns its id. */
  addState(valence: number, arousal: number): string {
    return this.#write({ case: "state", value: { valence, arousal } })[0];
  }

  /** Stores STL statements and returns their ids. One bad line stores nothing. */
  ingestStl(text: string): string[] {
    return this.#write({ case: "stl", value: text });
  }

  /** Links two nodes, by id or name, with a weight from -1 to 1. 0 removes the link. */
  connect(source: string, target: string, weight = 1): void {
    const node = (value: string) => ({ ref: { case: "node", value } }) as const;
    this.#write({ case: "link", value: { source: node(source), target: node(target), weight } });
  }

  /** Boosts a node, by id or name, and ripples to its neighbours. Below 0 it inhibits. */
  stimulate(node: string, force = 0.5): v1.StimulateResponse {
    return this.call(calls.stimulate, { node, force });
  }

  /** Adds ticks to the clock, and returns its reading. */
  tick(count = 1): number {
    return Number(this.call(calls.tick, { count: BigInt(count) }).tick);
  }

  /** Returns the clock's reading. Time spent in an export is always counted already. */
  wakeUp(): number {
    return this.tick(0);
  }

  /** Matches text without spreading, and ranks by match and activation. Leaves no trace. */
  search(query: string, options: Fields<typeof v1.SearchRequestSchema> = {}): v1.MemoryItem[] {
    return this.call(calls.search, { ...options, query }).memories;
  }

  /** Returns the memories and concepts that answer a question, best first. */
  recall(question: string, options: Fields<typeof v1.RecallRequestSchema> = {}): v1.RecallResponse {
    return this.call(calls.recall, { ...options, question });
  }

  /** Returns prompt XML for a question, or for what is above an activation. */
  getContext(
    about?: string | number,
    options: Fields<typeof v1.GetContextRequestSchema> = {},
  ): string {
    const request = create(v1.GetContextRequestSchema, { ...options });
    if (typeof about === "number") request.minActivation = about;
    if (typeof about === "string") {
      request.recall = { ...(request.recall ?? create(v1.RecallRequestSchema)), question: about };
    }
    return this.call(calls.getContext, request).text;
  }

  /** Consolidates what was used since the last dream, washes activation out, and prunes. */
  dream({ dryRun = false } = {}): v1.DreamResponse {
    return this.call(calls.dream, { dryRun });
  }

  /** Erases memories for good, by their ids or by a filter. */
  forget(
    which: string | string[] | Fields<typeof v1.FilterSchema>,
    { dryRun = false } = {},
  ): v1.ForgetResponse {
    const filter = typeof which === "string" || Array.isArray(which) ? { ids: [which].flat() } : which;
    // The core would pass over a misspelt field or an empty list, and erase more than was meant.
    for (const [name, value] of Object.entries(filter)) {
      if (!(name in v1.FilterSchema.field)) {
        throw new StgError("InvalidArgumentError", `a filter has no ${name}`);
      }
      if (Array.isArray(value) && !value.length) {
        throw new StgError("InvalidArgumentError", `the filter's list of ${name} is empty`);
      }
    }
    return this.call(calls.forget, { filter, dryRun });
  }

  /** Returns the whole memory, as the file that `stg import` reads. */
  export(): Uint8Array<ArrayBuffer> {
    return this.core.export();
  }

  /** Takes in a file from `export` or `stg export`. A new memory becomes that one; others gain. */
  import(file: Uint8Array | ArrayBuffer, { dryRun = false } = {}): v1.ImportReport {
    return fromBinary(v1.ImportReportSchema, this.core.import(new Uint8Array(file), dryRun));
  }

  #write(content: Content): string[] {
    return this.call(calls.write, { items: [{ content }] }).results.map(({ id }) => id);
  }
}
