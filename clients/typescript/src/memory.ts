/** One agent's calls, derived from the generated services. */

import { setTimeout as sleep } from "node:timers/promises";
import type { DescMessage, DescService, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import { type CallOptions, type Connection, type Headers, RETRY_PAUSE_MS } from "./connection.js";
import type { StgError } from "./error.js";
import * as v1 from "./gen/index.js";

type Many<T> = Iterable<T> | AsyncIterable<T>;

type Call<Method> = Method extends {
  methodKind: infer Kind;
  input: infer In extends DescMessage;
  output: infer Out extends DescMessage;
}
  ? (
      request?: Kind extends "unary" | "server_streaming"
        ? MessageInitShape<In>
        : Many<MessageInitShape<In>>,
      options?: CallOptions,
    ) => Kind extends "unary" | "client_streaming"
      ? Promise<MessageShape<Out>>
      : AsyncGenerator<MessageShape<Out>, void>
  : never;

/** A function for each method of a service. */
export type Calls<Service extends DescService> = {
  [Name in keyof Service["method"]]: Call<Service["method"][Name]>;
};

type WatchRequest = MessageInitShape<typeof v1.WatchRequestSchema>;
type Episode = Partial<Pick<v1.EpisodeInput, "speaker" | "thread" | "about">>;

export interface WatchOptions {
  signal?: AbortSignal;
  /** Also yield the responses that hold only a cursor. */
  bookmarks?: boolean;
}

/** One agent's memory: every call of `stg.v1.MemoryService`, and these. */
export interface Memory extends Omit<Calls<typeof v1.MemoryService>, "watch"> {
  readonly name: string;
  /** The calls of another service for this agent, such as `v1.AdminService`. */
  service<Service extends DescService>(service: Service): Calls<Service>;
  /** Stores a sentence or a passage as an episode, and returns its id. */
  remember(text: string, episode?: Episode, options?: CallOptions): Promise<string>;
  /**
   * Resolves once subscribed. If the daemon goes away, the stream waits for it and resumes with no
   * change missed or repeated, or else throws a `CursorExpiredError`. Leaving the loop ends it.
   */
  watch(
    request?: WatchRequest,
    options?: WatchOptions,
  ): Promise<AsyncGenerator<v1.WatchResponse, void>>;
}

export function memoryOf(connection: Connection, name: string, headers: Headers): Memory {
  function service<Service extends DescService>({ methods }: Service): Calls<Service> {
    const entries = methods.map((method) => {
      const stream = (request?: unknown, options?: CallOptions) =>
        connection.responses(method, request, headers, options);
      const single = async (request?: unknown, options?: CallOptions) => {
        let last;
        for await (last of stream(request, options));
        return last;
      };
      const streams = ["server_streaming", "bidi_streaming"].includes(method.methodKind);
      return [method.localName, streams ? stream : single];
    });
    return Object.fromEntries(entries);
  }

  const calls = service(v1.MemoryService);

  /** Yields the first bookmark once subscribed, and then what `watch` yields. */
  async function* follow(request: WatchRequest, { signal, bookmarks }: WatchOptions) {
    let subscribed = false;
    for (;;) {
      try {
        for await (const response of calls.watch(request, { signal })) {
          request.cursor = response.cursor;
          if (!subscribed) yield response;
          subscribed = true;
          if (bookmarks || response.event.case) yield response;
        }
      } catch (error) {
        const passing = ["UnavailableError", "OverloadedError"].includes((error as StgError).kind);
        if (!subscribed || !passing) throw error;
      }
      await sleep(RETRY_PAUSE_MS);
    }
  }

  return {
    ...calls,
    name,
    service,
    async remember(text, episode, options) {
      const content = { case: "episode", value: { ...episode, text } } as const;
      return (await calls.write({ items: [{ content }] }, options)).results[0].id;
    },
    async watch(request, options = {}) {
      const responses = follow({ ...request }, options);
      await responses.next();
      return responses;
    },
  };
}
