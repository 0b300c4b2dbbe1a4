/** How a daemon is reached: its gRPC address, and whether by TLS. */

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type ChannelCredentials, credentials } from "@grpc/grpc-js";
import { StgError } from "./error.js";

const MAX_SOCKET_PATH_BYTES = process.platform === "darwin" ? 103 : 107;
const LOOPBACK = /^(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|\[::1\]):\d+$/;

export interface Target {
  address: string;
  /** Unset for no TLS. */
  tls?: ChannelCredentials;
}

/** A token leaves this machine in the clear only if the address begins with `http://`. */
export function targetOf(address: string, caFile: string | undefined): Target {
  if (address.startsWith("unix:") || (!caFile && LOOPBACK.test(address))) return { address };
  const host = address.replace(/^https?:\/\//, "").replace(/\/+$/, "");
  if (address.startsWith("http://")) return { address: host };
  return { address: host, tls: credentials.createSsl(caFile ? readFileSync(caFile) : null) };
}

/** The socket of the given home, else of `STG_HOME`, else of the platform's data directory. */
export function socketOf(home: string | undefined): string {
  const data =
    process.env.XDG_DATA_HOME ||
    join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share");
  const chosen = home || process.env.STG_HOME || join(data, "stg-daemon");
  const path = resolve(chosen.replace(/^~(?=\/|$)/, homedir), "run", "stg.sock");
  if (Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) {
    const problem = `${path} is too long for a socket: give a shorter link to the home`;
    throw new StgError("InvalidArgumentError", problem);
  }
  return `unix:${path}`;
}
