// HTTP with retries and redirects, for the http backend and for everything that `init` downloads. It is Node's own client,
// since a small plan on the http backend takes 190 ms of CPU with that, 230 with got and 360 with undici.
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, type ConnectionOptions } from "node:tls";
import { createGunzip } from "node:zlib";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../../diagnostics/version.ts";
import type { RunEnvironment } from "../environment.ts";
import { hasCode } from "../files/durable.ts";
import { proxyAgentFor, trustedAuthorities, trustingContext } from "./connection.ts";

const MOST_REDIRECTS = 10;
const LONGEST_RETRY_AFTER = 60_000;
const POOL = { keepAlive: true, timeout: 5000 };

export type Headers = Readonly<Record<string, string>>;

export interface Request {
  readonly url: URL;
  readonly method?: string;
  readonly body?: string | Buffer;
  /** The answer may come compressed. Not for an archive, which some servers label as compressed itself. */
  readonly compressed?: boolean;
  /** Asked again for each redirect, so that credentials go only where they belong. */
  headers(url: URL): Headers | Promise<Headers>;
}

export interface Policy {
  readonly retries: number;
  /** In milliseconds. The pause doubles from the first to the longest. */
  readonly firstPause: number;
  readonly longestPause: number;
  /** How long the server may stay silent. */
  readonly timeout: number;
  /** Without `ca`, the authorities of Node and of the system are trusted. */
  readonly tls?: Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;
  readonly signal?: AbortSignal;
}

export interface Response {
  /** After any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Throws `HttpFailure` if it is cut off. */
  readonly body: AsyncIterable<Buffer>;
}

export class HttpFailure extends Error {
  constructor(
    url: URL,
    problem: string,
    /** Present if another try may succeed: the milliseconds that the server asked for, or zero. */
    readonly retryAfter?: number,
  ) {
    super(`${publicUrl(url)} ${problem}`);
  }
}

/** Without the credentials and the query, which may be a signature. */
export function publicUrl({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}

export function describeStatus(status: number): string {
  return `answered ${status} ${http.STATUS_CODES[status] ?? ""}`.trimEnd();
}

export function basicAuthorization(user: string, password: string): Headers {
  return { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` };
}

export async function bytesOf({ url, body }: Response, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw new HttpFailure(url, `sent more than the limit of ${Math.round(limit / 2 ** 20)} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Has its own connections: a pool that two runs shared would let one use a server that only the other trusts. */
export class HttpClient {
  readonly #plain = new http.Agent(POOL);
  readonly #secure = new https.Agent(POOL);
  #parsed: ConnectionOptions | undefined;

  constructor(
    private readonly run: RunEnvironment,
    private readonly policy: Policy,
  ) {}

  /** Gives what `read` makes of the answer. After a passing failure, even midway through the body, all starts again. */
  async exchange<T>(
    request: Request,
    read: (response: Response) => Promise<T>,
    retries = this.policy.retries,
  ): Promise<T> {
    const { firstPause, longestPause, signal } = this.policy;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#follow(request, read);
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof HttpFailure) || error.retryAfter === undefined || attempt >= retries) throw error;
        const pause = Math.min(firstPause * 2 ** attempt, longestPause);
        await sleep(Math.max(pause, error.retryAfter), undefined, { signal });
      }
    }
  }

  async #follow<T>(request: Request, read: (response: Response) => Promise<T>): Promise<T> {
    let { url } = request;
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const message = await this.#send(request, url);
      try {
        const { statusCode: status = 0, headers } = message;
        if (status === 429 || (status >= 500 && status !== 501)) {
          throw new HttpFailure(url, describeStatus(status), retryAfter(headers["retry-after"]));
        }
        // The older redirects turn a write into a read, whose success would pass for the write's.
        const redirects = request.body === undefined ? [301, 302, 303, 307, 308] : [307, 308];
        if (!redirects.includes(status) || !headers.location) {
          const body = chunksOf(message, url, request.method);
          const packed = request.compressed && headers["content-encoding"] === "gzip";
          return await read({ url, status, headers, body: packed ? gunzipped(body, url) : body });
        }
        url = redirected(url, headers.location);
      } finally {
        message.destroy();
      }
    }
    throw new HttpFailure(request.url, `redirects more than ${MOST_REDIRECTS} times`);
  }

  async #send(request: Request, url: URL): Promise<IncomingMessage> {
    if (!/^https?:$/.test(url.protocol)) throw new HttpFailure(url, "is not an HTTP or HTTPS address");
    const [{ method, body }, { timeout, signal }] = [request, this.policy];
    const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
    const encoding = request.compressed && { "accept-encoding": "gzip" };
    const headers = { "user-agent": `cairn/${CAIRN_VERSION}`, ...length, ...encoding, ...(await request.headers(url)) };
    const silence = new Error(`no answer for ${timeout / 1000} s`);
    try {
      const secure = url.protocol === "https:";
      const proxied = await proxyAgentFor(url, this.run.environment, { timeout, signal });
      const agent = proxied ?? (secure ? this.#secure : this.#plain);
      const options = { method, headers, signal, agent, timeout, ...(secure && this.#tls) };
      return await new Promise((resolve, reject) => {
        const outgoing = (secure ? https : http).request(url, options, resolve).on("error", reject);
        outgoing.on("timeout", () => outgoing.destroy(silence)).end(body);
      });
    } catch (error) {
      const cause = causeOf(hasCode(error, "ABORT_ERR") ? silence : error);
      throw new HttpFailure(url, `cannot be reached: ${cause.trim()}`, 0);
    }
  }

  get #tls(): ConnectionOptions {
    const {
      ca,
      cert,
      key,
      servername,
      rejectUnauthorized = this.run.environment.NODE_TLS_REJECT_UNAUTHORIZED !== "0",
    } = this.policy.tls ?? {};
    return (this.#parsed ??= {
      rejectUnauthorized,
      ...(servername && { servername }),
      secureContext:
        (ca ?? cert ?? key) === undefined
          ? trustingContext(this.run)
          : createSecureContext({ ca: ca ?? trustedAuthorities(this.run), cert, key }),
    });
  }
}

function redirected(from: URL, location: string): URL {
  if (!URL.canParse(location, from.href)) throw new HttpFailure(from, "redirects to something that is not a URL");
  const to = new URL(location, from);
  if (from.protocol === "https:" && to.protocol !== "https:") {
    throw new HttpFailure(from, `redirects to ${publicUrl(to)}, which is not encrypted`);
  }
  return to;
}

function retryAfter(header = ""): number {
  const milliseconds = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return milliseconds > 0 ? Math.min(milliseconds, LONGEST_RETRY_AFTER) : 0;
}

async function* chunksOf(message: IncomingMessage, url: URL, method?: string): AsyncIterable<Buffer> {
  let size = 0;
  try {
    for await (const chunk of message as AsyncIterable<Buffer>) {
      size += chunk.length;
      yield chunk;
    }
  } catch {
    throw new HttpFailure(url, `was cut off after ${size} bytes`, 0);
  }
  const bodiless = method === "HEAD" || message.statusCode === 204 || message.statusCode === 304;
  if (!bodiless && size < Number(message.headers["content-length"])) {
    throw new HttpFailure(url, `was cut off after ${size} bytes`, 0);
  }
}

async function* gunzipped(body: AsyncIterable<Buffer>, url: URL): AsyncIterable<Buffer> {
  try {
    yield* pipeline(body, createGunzip(), () => {});
  } catch (error) {
    throw error instanceof HttpFailure ? error : new HttpFailure(url, "sent a damaged gzip stream");
  }
}
