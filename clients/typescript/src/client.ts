import { Connection, type Headers } from "./connection.js";
import { StgError } from "./error.js";
import { type Memory, memoryOf } from "./memory.js";
import { socketOf, targetOf } from "./target.js";

const DEFAULT_TIMEOUT_MS = 120_000;

export interface ClientOptions {
  /**
   * `unix:/path` or `host:port`. Without it: the socket of `home` if that is given, else
   * `STG_ADDRESS`, else the socket of `STG_HOME`. TCP uses TLS unless the host is loopback;
   * `https://` or `http://` before the address decides otherwise.
   */
  address?: string;
  home?: string;
  /** Default: `STG_TOKEN`. */
  token?: string;
  /** The certificates to trust in place of the public ones. Default: `STG_CA_FILE`. */
  caFile?: string;
  /** Each call's deadline, or `Infinity`. Default: two minutes. */
  timeoutMs?: number;
}

/** A connection to a daemon, made on first use. It never starts one. */
export class Client {
  readonly #connection: Connection;
  readonly #headers: Headers;

  constructor({ address, home, token, caFile, timeoutMs }: ClientOptions = {}) {
    token ||= process.env.STG_TOKEN;
    if (token && /[^ -~]/.test(token)) {
      throw new StgError("InvalidArgumentError", "a token holds only printable ASCII characters");
    }
    address ||= (!home && process.env.STG_ADDRESS) || socketOf(home);
    const target = targetOf(address, caFile || process.env.STG_CA_FILE);
    this.#connection = new Connection(target, timeoutMs ?? DEFAULT_TIMEOUT_MS);
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
  }

  /**
   * An agent's memory: by default that of `STG_AGENT`, else of `default`. The first write creates
   * an agent. Until then reads fail, or with `missingOk` find an empty memory.
   */
  agent(name = process.env.STG_AGENT || "default", { missingOk = false } = {}): Memory {
    // A proxy routes on this header, so every client must escape a name alike.
    const escaped = encodeURIComponent(name).replace(
      /[!'()*]/g,
      (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
    );
    const headers: Headers = { ...this.#headers, "stg-agent": escaped };
    if (missingOk) headers["stg-missing-ok"] = "true";
    return memoryOf(this.#connection, name, headers);
  }

  /** Ends open calls. Later ones fail. */
  close(): void {
    this.#connection.close();
  }
}
