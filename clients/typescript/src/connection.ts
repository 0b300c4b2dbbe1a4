/** Carries requests over one gRPC channel: deadlines, safe retries, and our errors. */

import { randomUUID } from "node:crypto";
import { Readable, type Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  create,
  type DescMethod,
  fromBinary,
  getOption,
  type Message,
  toBinary,
} from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { StgError } from "./error.js";
import { call as callOption, MemoryService, Right } from "./gen/index.js";
import type { Target } from "./target.js";

export const RETRY_PAUSE_MS = 100;
const RESTART_WAIT_MS = 10_000; // How long a call waits for a daemon that was there to come back.
const CONNECT_WAIT_MS = 400; // For one never reached: just over the channel's longest backoff.

/** For failures that do not come from the daemon, which names its own. */
const KINDS: Partial<Record<grpc.status, string>> = {
  [grpc.status.DEADLINE_EXCEEDED]: "DeadlineExceededError",
  [grpc.status.RESOURCE_EXHAUSTED]: "OverloadedError",
};

export interface CallOptions {
  /** Cancels the call, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** The call's deadline, or `Infinity`. Of streams, only `propagate` has one by default. */
  timeoutMs?: number;
}

export type Headers = Record<string, string>;
type Fields = Record<string, unknown>;

export class Connection {
  readonly #channel: grpc.Client;
  readonly #closing = new AbortController();
  readonly #open = new Set<{ cancel(): void }>();
  #reached = false;

  constructor(
    private readonly target: Target,
    private readonly timeoutMs: number,
  ) {
    this.#channel = new grpc.Client(target.address, target.tls ?? grpc.credentials.createInsecure(), {
      "grpc.max_receive_message_length": -1,
      "grpc.initial_reconnect_backoff_ms": 100,
      "grpc.max_reconnect_backoff_ms": 250,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_http_proxy": target.tls ? 1 : 0, // A proxy would see the token.
    });
  }

  close(): void {
    this.#closing.abort(new StgError("FailedPreconditionError", "the client is closed"));
    for (const call of this.#open) call.cancel();
    this.#channel.close();
  }

  /**
   * Makes a call of any shape, and yields its responses. Until one has arrived, it is repeated
   * across a restart, unless it could apply twice.
   */
  async *responses(
    method: DescMethod,
    sent: unknown,
    headers: Headers,
    options: CallOptions = {},
  ): AsyncGenerator<Message, void> {
    const streamsRequests = ["client_streaming", "bidi_streaming"].includes(method.methodKind);
    const takesId = !streamsRequests && "requestId" in method.input.field;
    let retry = takesId || (!streamsRequests && getOption(method, callOption).right === Right.READ);
    let requests = sent as Iterable<Fields> | AsyncIterable<Fields>;
    if (!streamsRequests) {
      const request = { ...(sent as Fields) };
      if (takesId) request.requestId ||= randomUUID();
      requests = [request];
    }
    const timed = method.methodKind === "unary" || method === MemoryService.method.propagate;
    const deadline = Date.now() + (options.timeoutMs ?? (timed ? this.timeoutMs : Infinity));
    let giveUp: number | undefined;
    for (;;) {
      try {
        for await (const reply of this.#attempt(method, requests, headers, deadline, options)) {
          [this.#reached, retry] = [true, false];
          yield fromBinary(method.output, reply);
        }
        return;
      } catch (error) {
        giveUp ??= Date.now() + (this.#reached ? RESTART_WAIT_MS : CONNECT_WAIT_MS);
        const late = Date.now() >= Math.min(giveUp, deadline - 2 * RETRY_PAUSE_MS);
        if (!retry || late || (error as StgError).kind !== "UnavailableError") throw error;
      }
      await sleep(RETRY_PAUSE_MS);
    }
  }

  /** On the wire every call is a stream both ways, so one path serves all four shapes. */
  async *#attempt(
    method: DescMethod,
    requests: Iterable<Fields> | AsyncIterable<Fields>,
    headers: Headers,
    deadline: number,
    { signal }: CallOptions,
  ): AsyncGenerator<Buffer, void> {
    const throwIfEnded = () => {
      this.#closing.signal.throwIfAborted();
      signal?.throwIfAborted();
    };
    throwIfEnded();
    const metadata = new grpc.Metadata();
    for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
    const same = (bytes: Buffer) => bytes;
    const path = `/${method.parent.typeName}/${method.name}`;
    const call = this.#channel.makeBidiStreamRequest(path, same, same, metadata, { deadline });
    const cancel = () => call.cancel();
    let unsent: unknown;
    const payloads = Readable.from(encoded(method, requests)).on("error", (error) => {
      unsent = error;
      cancel();
    });
    call.on("error", () => {}); // Cancelling a call that nobody reads is no fault.
    payloads.pipe(call as Writable);
    signal?.addEventListener("abort", cancel);
    this.#open.add(call);
    try {
      yield* call;
    } catch (failure) {
      throwIfEnded();
      throw unsent ?? this.#error(failure as grpc.ServiceError);
    } finally {
      this.#open.delete(call);
      signal?.removeEventListener("abort", cancel);
      payloads.destroy();
      cancel();
    }
  }

  #error({ code, details, metadata }: grpc.ServiceError): StgError {
    const [kind] = metadata.get("stg-error");
    if (kind) {
      this.#reached = true;
      return new StgError(String(kind), details, Number(metadata.get("stg-line")[0] ?? 0));
    }
    // A stopping server cancels its queue, and a proxy that loses its daemon resets the stream.
    const reset = code === grpc.status.INTERNAL && details.includes("RST_STREAM");
    if (code === grpc.status.UNAVAILABLE || code === grpc.status.CANCELLED || reset) {
      const place = `${this.target.address}${this.target.tls ? " by TLS" : ""}`;
      const problem = `no daemon answers at ${place}; \`stg serve\` starts one (${details})`;
      return new StgError("UnavailableError", problem);
    }
    return new StgError(KINDS[code] ?? "StgError", `${grpc.status[code]}: ${details}`);
  }
}

async function* encoded(method: DescMethod, requests: Iterable<Fields> | AsyncIterable<Fields>) {
  for await (const request of requests) {
    yield Buffer.from(toBinary(method.input, create(method.input, request)));
  }
}
