// The HTTP API of a store, with its failures sorted into those that pass and those that stay.
import { createHash } from "node:crypto";
import type { RunEnvironment } from "../../platform/environment.ts";
import { bytesOf, describeStatus, HttpClient, HttpFailure } from "../../platform/http/request.ts";
import type { Headers, Policy, Response } from "../../platform/http/request.ts";
import { LARGEST_SNAPSHOT } from "../size.ts";
import { Denied, Unreachable } from "../storage.ts";
import type { Options } from "./options.ts";

export interface Call {
  readonly method: string;
  readonly url: URL;
  readonly headers?: Headers;
  readonly body?: string | Buffer;
}

export interface Answer extends Omit<Response, "body"> {
  readonly ok: boolean;
  readonly bytes: Buffer;
}

export interface ServiceSetup extends Partial<Pick<Policy, "tls" | "timeout">> {
  /** For messages, as in `Consul`. */
  readonly name: string;
  /** The headers that say who is calling. */
  authorize(call: Call): Promise<Headers>;
  /** The server's own words for a refusal. */
  complaint(answer: Answer): string | undefined;
}

const [FORBIDDEN, REQUEST_TIMEOUT] = [403, 408];
const LONGEST_COMPLAINT = 500;

export class Service {
  readonly #client: HttpClient;

  constructor(
    run: RunEnvironment,
    private readonly setup: ServiceSetup,
  ) {
    const { tls, timeout = 60_000 } = setup;
    // These few retries serve the calls before a run has its lock. After that, `Retries` waits for longer.
    this.#client = new HttpClient(run, { retries: 3, firstPause: 250, longestPause: 1000, timeout, tls });
  }

  /** Rejects unless the call succeeds, or is answered with one of the `expected` statuses. It may be sent twice. */
  async send(call: Call, ...expected: readonly number[]): Promise<Answer> {
    const headers = async (hop: URL): Promise<Headers> =>
      hop.origin === call.url.origin ? { ...call.headers, ...(await this.setup.authorize(call)) } : {};
    const answer = await this.#client
      .exchange({ ...call, headers }, async (response) => ({
        ...response,
        ok: response.status >= 200 && response.status < 300,
        bytes: await bytesOf(response, LARGEST_SNAPSHOT),
      }))
      .catch((error: unknown) => {
        throw error instanceof HttpFailure && error.retryAfter !== undefined ? new Unreachable(error.message) : error;
      });
    if (answer.ok || expected.includes(answer.status)) return answer;
    throw this.refusal(answer);
  }

  refusal(answer: Answer): Error {
    const complaint = this.setup.complaint(answer)?.slice(0, LONGEST_COMPLAINT).trim().replace(/\.$/, "");
    const message = `${this.setup.name} ${describeStatus(answer.status)}${complaint ? `: ${complaint}` : ""}`;
    if (answer.status === REQUEST_TIMEOUT) return new Unreachable(message);
    return answer.status === FORBIDDEN ? new Denied(message) : new Error(message);
  }
}

/** `base` with a path after it, and a query that leaves out what is not set. */
export function urlOf(base: string, path: string, query: Readonly<Record<string, string | undefined>> = {}): URL {
  const url = new URL(base + path);
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  url.search = pairs.join("&");
  return url;
}

/**
 * A conditional write found another version than the one last read. That may be this run's own, whose answer was lost,
 * so it counts as a break in the connection: the run then reads what is stored, and stops if it is another's.
 */
export const changedMeanwhile = (): Error => new Unreachable("The state keeps changing while this run writes it");

/** The headers that hand a store the key of an argument. Google's and Azure's differ only in their prefix. */
export function customerKeyHeaders(
  prefix: string,
  options: Options,
  name: string,
  variable: string,
): Headers | undefined {
  const text = options.text(name, variable);
  if (!text) return undefined;
  const key = Buffer.from(text, "base64");
  if (key.length !== 32) throw new Error(`${name} must be 256 bits in base64`);
  return {
    [`${prefix}-encryption-algorithm`]: "AES256",
    [`${prefix}-encryption-key`]: key.toString("base64"),
    [`${prefix}-encryption-key-sha256`]: createHash("sha256").update(key).digest("base64"),
  };
}
