// The way through a proxy, and whose certificates are trusted.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Agent } from "node:http";
import { join, resolve } from "node:path";
import { createSecureContext, rootCertificates, type ConnectionOptions, type SecureContext } from "node:tls";
import type { HttpProxyAgent } from "http-proxy-agent";
import type { RunEnvironment } from "../environment.ts";
import { proxyFor } from "./proxy.ts";

/** Where Linux distributions and macOS keep their authorities. Only the first bundle that exists is read. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = "/etc/ssl/certs:/etc/pki/tls/certs";

interface AgentOptions {
  /** For a client that cannot pass such options with each request. */
  readonly tls?: ConnectionOptions;
  /** Hangs up on the proxy. A request's own signal does nothing until the proxy has answered. */
  readonly signal?: AbortSignal;
  /** Hangs up on a proxy that gives no connection in this many milliseconds. Its socket would keep the process alive. */
  readonly timeout: number;
}

/** Nothing where no proxy is used. */
export async function proxyAgentFor(
  url: URL,
  environment: NodeJS.ProcessEnv,
  { tls, signal, timeout }: AgentOptions,
): Promise<Agent | undefined> {
  const proxy = proxyFor(url, environment);
  if (proxy === undefined) return undefined;
  const agent: Pick<HttpProxyAgent<string>, "connect" | "connectOpts"> & Agent =
    url.protocol === "https:"
      ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
      : new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
  const connect = agent.connect.bind(agent);
  agent.connect = (request, options) => {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), timeout);
    Object.assign(agent.connectOpts, { signal: AbortSignal.any(signal ? [signal, silence.signal] : [silence.signal]) });
    // The constructor's options reach only the proxy, and these are for the server behind it.
    return connect(request, Object.assign(options, tls)).finally(() => clearTimeout(timer));
  };
  return agent;
}

/** Node trusts only its own list, but a company's authority is in the system's, where OpenTofu finds it. */
export function trustedAuthorities({ directory, environment }: RunEnvironment): string[] {
  const named = [environment.SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync), environment.NODE_EXTRA_CA_CERTS];
  const folders = (environment.SSL_CERT_DIR || SYSTEM_FOLDERS)
    .split(":")
    .filter(Boolean)
    .map((path) => resolve(directory, path));
  const files = [
    ...named.flatMap((path) => (path ? resolve(directory, path) : [])),
    ...folders.flatMap((folder) => ifReadable(() => readdirSync(folder), []).map((name) => join(folder, name))),
  ];
  const texts = [...rootCertificates, ...files.map((path) => ifReadable(() => readFileSync(path, "utf8"), ""))];
  // Most stand in three of these places, and each costs time to parse.
  const certificates = texts.flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Map(certificates.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

let lastParsed: { readonly text: string; readonly context: SecureContext } | undefined;

/** Parsing the authorities takes longer than a request, and a run has a client for each service that it calls. */
export function trustingContext(run: RunEnvironment): SecureContext {
  const ca = trustedAuthorities(run);
  const text = ca.join("");
  if (lastParsed?.text !== text) lastParsed = { text, context: createSecureContext({ ca }) };
  return lastParsed.context;
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Such folders also hold subfolders, dead links and private keys. */
function ifReadable<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
