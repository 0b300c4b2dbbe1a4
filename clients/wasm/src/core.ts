/** An instance of the module in rust/wasm, which describes how bytes cross. */

import { StgError } from "../../typescript/src/error.js";

interface Exports {
  memory: WebAssembly.Memory;
  stg_reserve(length: number): number;
  stg_address(): number;
  stg_length(): number;
  stg_call(now: number, nameLength: number): number;
  stg_export(now: number): number;
  stg_import(now: number, dryRun: number): number;
}

export type Source = WebAssembly.Module | BufferSource;

let fetched: WebAssembly.Module | undefined;

async function fetchModule(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL("stg.wasm", import.meta.url));
  if (!response.ok) throw new StgError("UnavailableError", `${response.url}: ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Core {
  #failed = false;

  private constructor(
    private readonly exports: Exports,
    private readonly clock: () => number,
  ) {}

  static async create(source: Source | undefined, clock: () => number): Promise<Core> {
    source ??= fetched ??= await fetchModule();
    const module =
      source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);
    return new Core((await WebAssembly.instantiate(module)).exports as unknown as Exports, clock);
  }

  call(method: string, request: Uint8Array): Uint8Array {
    const name = new TextEncoder().encode(method);
    return this.#run([name, request], (now) => this.exports.stg_call(now, name.length));
  }

  export(): Uint8Array<ArrayBuffer> {
    return this.#run([], this.exports.stg_export);
  }

  import(file: Uint8Array, dryRun: boolean): Uint8Array {
    return this.#run([file], (now) => this.exports.stg_import(now, Number(dryRun)));
  }

  #run(input: Uint8Array[], work: (now: number) => number): Uint8Array<ArrayBuffer> {
    if (this.#failed) {
      throw new StgError("InternalError", "the core failed: import an export into a new memory");
    }
    const { memory, stg_reserve, stg_address, stg_length } = this.exports;
    const now = this.clock() / 1000;
    // An address past 2 GiB arrives as a negative number.
    let address = stg_reserve(input.reduce((sum, part) => sum + part.length, 0)) >>> 0;
    if (!address) throw new StgError("InvalidArgumentError", "there is no room for this input");
    for (const part of input) {
      new Uint8Array(memory.buffer).set(part, address);
      address += part.length;
    }
    this.#failed = true; // A trap leaves it so, and what was half done is never read.
    const status = work(now);
    this.#failed = false;
    const output = new Uint8Array(memory.buffer, stg_address() >>> 0, stg_length() >>> 0).slice();
    if (status === 0) return output;
    const [kind, line, ...message] = new TextDecoder().decode(output).split("\n");
    throw new StgError(kind, message.join("\n"), Number(line));
  }
}
