// A plugin's first line of output says where it listens: `1|6|unix|/path/to/socket|grpc|CERTIFICATE`.
import { X509Certificate } from "node:crypto";
import { Fault } from "../fault.ts";
import type { Protocol } from "../protocol/messages.ts";

/** Without these a plugin takes itself to be run by a person, and exits. */
export const HANDSHAKE_VARIABLES = {
  TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
  PLUGIN_PROTOCOL_VERSIONS: "6,5",
  PLUGIN_MIN_PORT: "10000",
  PLUGIN_MAX_PORT: "25000",
};

export const LONGEST_HANDSHAKE = 16_384;

export interface Endpoint {
  readonly protocol: Protocol;
  readonly address: { readonly path: string } | { readonly host: string; readonly port: number };
}

export interface Handshake extends Endpoint {
  readonly certificate: X509Certificate;
}

/** Nothing unless it is a Unix socket or a loopback port. */
export function listeningAt(network: string | undefined, place: string): Endpoint["address"] | undefined {
  if (network === "unix" && place !== "") return { path: place };
  const [, host, port] = /^(127\.0\.0\.1|localhost):(\d{1,5})$/.exec(place) ?? [];
  return network === "tcp" && host !== undefined ? { host, port: Number(port) } : undefined;
}

export function parseHandshake(line: string): Handshake | Fault {
  const refusal = (reason: string, output?: string): Fault => new Fault("start", reason, output);
  const [core, version = "", network, endpoint = "", transport, encoded = ""] = line.trim().split("|");
  if (core !== "1" || !/^\d+$/.test(version)) {
    return refusal("is not a provider plugin: its first line is no handshake", line.slice(0, 200));
  }
  if ((version !== "5" && version !== "6") || transport !== "grpc") {
    return refusal(
      `speaks plugin protocol ${version}, and cairn speaks 5 and 6 over gRPC. Choose another version of it`,
    );
  }
  const address = listeningAt(network, endpoint);
  if (!address) return refusal("listens neither on a Unix socket nor on a loopback port");
  try {
    const certificate = new X509Certificate(Buffer.from(encoded, "base64"));
    return { protocol: version === "5" ? 5 : 6, address, certificate };
  } catch {
    return refusal("offered no valid TLS certificate in its handshake");
  }
}
