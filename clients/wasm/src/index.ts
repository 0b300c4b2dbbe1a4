export { StgError } from "../../typescript/src/error.js";
export * as v1 from "../../typescript/src/gen/index.js";
export { Memory, type MemoryOptions } from "./memory.js";
