// Where tokens come from: files, programs and servers, each reached with the run's own folder, variables and proxies.
import { constants } from "node:buffer";
import { execFile, type ExecException } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { userPath, type RunEnvironment } from "../platform/environment.ts";
import { quoteOutput, systemWordsFor } from "../platform/failure.ts";
import { bytesOf, describeStatus, HttpClient, HttpFailure } from "../platform/http/request.ts";
import type { Headers, Policy, Response } from "../platform/http/request.ts";
import { isJsonObject, parseJson, type JsonObject } from "../values/encodings/json-text.ts";

/** A block's arguments. Where one is not set, the first of the named environment variables that is stands in. */
export interface Arguments extends RunEnvironment {
  text(name: string, ...variables: readonly string[]): string | undefined;
  flag(name: string, ...variables: readonly string[]): boolean;
}

export interface Expiring<T> {
  readonly value: T;
  /** In milliseconds since 1970. Anything but a number means that it does not expire. */
  readonly expires: number;
}

const RENEWED_EARLY = 120_000;

/** Fetches once for all callers, and again shortly before the value expires. A failure is not kept. */
export function renewing<T>(fetch: () => Promise<Expiring<T>>): () => Promise<T> {
  let current: Promise<T> | undefined;
  let renewAt = Infinity;
  const renew = async (): Promise<T> => {
    const { value, expires } = await fetch();
    renewAt = expires - Math.min(RENEWED_EARLY, (expires - Date.now()) / 2);
    return value;
  };
  return () => {
    if (!current || Date.now() >= renewAt) {
      renewAt = Infinity;
      current = renew().catch((error: unknown) => {
        current = undefined;
        throw error;
      });
    }
    return current;
  };
}

/** `what` names the setting. The path is not quoted, since people also put the secret itself there. */
export function fileBytes(path: string, what: string, run: RunEnvironment): Buffer {
  try {
    return readFileSync(userPath(path, run));
  } catch (error) {
    const cause = path.includes("\0") ? "it is no path" : systemWordsFor(error);
    throw new Error(`Cannot read the file that ${what} names: ${cause}`);
  }
}

/** Without the mark and the spaces that an editor may have put around it. */
export const fileText = (...file: Parameters<typeof fileBytes>): string =>
  fileBytes(...file)
    .toString()
    .trim();

/** The parser's own message is dropped, since it may quote a secret. */
export function jsonIn(text: string): JsonObject | undefined {
  try {
    const json = parseJson(text.trim());
    return isJsonObject(json) ? json : undefined;
  } catch {
    return undefined;
  }
}

export function valueAt(json: unknown, ...path: readonly (string | number)[]): unknown {
  return path.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], json);
}

/** The text at a path, if there is one and it is not empty. */
export function textAt(json: unknown, ...path: readonly (string | number)[]): string | undefined {
  const value = valueAt(json, ...path);
  return typeof value === "number" ? String(value) : typeof value === "string" ? value || undefined : undefined;
}

/** What a program prints is secret, so a failure quotes only its errors. */
export async function programOutput(
  [program, ...args]: readonly [string, ...string[]],
  { directory, environment }: RunEnvironment,
  timeout = 300_000,
  input?: string,
): Promise<string> {
  try {
    const running = promisify(execFile)(program, args, {
      cwd: directory,
      env: environment,
      timeout,
      maxBuffer: constants.MAX_STRING_LENGTH,
    });
    // A program that ends without reading it is judged by its status and its output.
    running.child.stdin?.on("error", () => {}).end(input);
    return (await running).stdout;
  } catch (error) {
    const { code, killed, stderr = "" } = error as ExecException;
    if (typeof code === "string") throw new Error(`Cannot run ${program}: ${systemWordsFor(error)}`);
    throw new Error(quoteOutput(`${program} ${killed ? "took too long" : "failed"}.`, stderr.trim().slice(-2000)));
  }
}

const POLICY: Policy = { retries: 2, firstPause: 250, longestPause: 2000, timeout: 30_000 };
const LONGEST_ANSWER = 2 ** 20;

export interface Call {
  readonly method?: string;
  readonly headers?: Headers;
  readonly body?: string;
}

export interface Answer extends Omit<Response, "body"> {
  readonly text: string;
}

export class TokenClient {
  readonly #client: HttpClient;
  #failure: HttpFailure | undefined;

  constructor(run: RunEnvironment, policy?: Partial<Policy>) {
    this.#client = new HttpClient(run, { ...POLICY, ...policy });
  }

  /** For a machine's own metadata service, which no proxy can reach in its name. */
  static direct({ directory }: RunEnvironment, policy?: Partial<Policy>): TokenClient {
    return new TokenClient({ directory, environment: {} }, policy);
  }

  async send(address: URL | string, { method, headers = {}, body }: Call = {}): Promise<Answer> {
    const url = new URL(address);
    const request = { url, method, body, headers: (hop: URL) => (hop.origin === url.origin ? headers : {}) };
    this.#failure = undefined;
    try {
      return await this.#client.exchange(request, async (response) => ({
        ...response,
        text: (await bytesOf(response, LONGEST_ANSWER)).toString(),
      }));
    } catch (error) {
      if (error instanceof HttpFailure) this.#failure = error;
      throw error;
    }
  }

  async text(address: URL | string, call?: Call): Promise<string> {
    return successful(await this.send(address, call));
  }

  /** Runs a library that sends through this client. It would wrap a failure, and so hide that a later try may work. */
  async serve<T>(library: () => Promise<T>): Promise<T> {
    this.#failure = undefined;
    return library().catch((error: unknown) => Promise.reject(this.#failure ?? error));
  }
}

export function successful({ url, status, text }: Answer): string {
  if (status >= 200 && status < 300) return text;
  const json = jsonIn(text);
  const cause = textAt(json, "error_description") ?? textAt(json, "error", "message");
  throw new HttpFailure(url, describeStatus(status) + (cause ? `: ${cause}` : ""));
}
