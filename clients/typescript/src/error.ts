/** A call failed. */
export class StgError extends Error {
  override readonly name = "StgError";

  constructor(
    /** The class that Python would raise, such as `AgentNotFoundError`. */
    readonly kind: string,
    message: string,
    /** Of an `StlError`, counted from 1. */
    readonly line = 0,
  ) {
    super(message);
  }
}
