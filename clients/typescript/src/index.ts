export { Client, type ClientOptions } from "./client.js";
export type { CallOptions } from "./connection.js";
export { StgError } from "./error.js";
export * as v1 from "./gen/index.js";
export type { Calls, Memory, WatchOptions } from "./memory.js";
