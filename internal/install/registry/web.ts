import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { RunEnvironment } from "../../platform/environment.ts";
import { bytesOf, describeStatus, HttpClient, HttpFailure, publicUrl } from "../../platform/http/request.ts";
import type { Headers, Request, Response } from "../../platform/http/request.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { CliConfig } from "../cli-config/config.ts";
import type { Reporter } from "../context.ts";
import { entriesOf, parseDocument } from "../documents.ts";
import { Refusal } from "../failure.ts";
import { netrcLogin, tokenFor } from "./credentials.ts";

const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;
const MAX_DOWNLOAD_BYTES: number = 4 * 2 ** 30;

export interface Page extends Pick<Response, "url" | "headers"> {
  readonly bytes: Buffer;
  /** Nothing if it is not JSON. */
  json(): unknown;
}

/** What a host offers. The addresses in it count from `base`. */
export interface Discovery {
  readonly services: ReadonlyMap<string, unknown>;
  readonly base: URL;
}

/** Everything that an installation asks of servers. Each failure is a `Refusal`. */
export class Web {
  readonly #tokens = new Map<string, Promise<string | undefined>>();
  readonly #services = new Map<string, Promise<Discovery>>();
  readonly #client: HttpClient;
  readonly providerRetries: number;

  constructor(
    private readonly config: CliConfig,
    private readonly run: RunEnvironment,
    private readonly reporter: Reporter,
    signal: AbortSignal,
  ) {
    const { environment } = run;
    const setting = (name: string, usual: number): number =>
      /^\d{1,6}$/.test(environment[name] ?? "") ? Number(environment[name]) : usual;
    const retries = setting("TF_REGISTRY_DISCOVERY_RETRY", 3);
    const timeout = 1000 * (setting("TF_REGISTRY_CLIENT_TIMEOUT", 0) || 30);
    this.#client = new HttpClient(run, { retries, firstPause: 200, longestPause: 5000, timeout, signal });
    this.providerRetries = setting("TF_PROVIDER_DOWNLOAD_RETRY", retries);
  }

  /** Where a host offers a service such as `providers.v1`. */
  async service(host: string, id: string): Promise<URL> {
    const { services, base } = await this.discover(host);
    const address = services.get(id);
    if (typeof address !== "string" || !URL.canParse(address, base.href))
      throw new Refusal("Not a registry", `${host} does not offer the service ${id}.`);
    return new URL(new URL(address, base).href.replace(/\/?$/, "/"));
  }

  discover(host: string): Promise<Discovery> {
    return getOrAdd(this.#services, host, async () => {
      const wellKnown = resolveUrl(`https://${host}/.well-known/terraform.json`);
      const configured = this.config.services.get(host);
      const page = configured ? undefined : await this.ask(wellKnown);
      return { services: configured ?? new Map(entriesOf(page?.json())), base: page?.url ?? wellKnown };
    });
  }

  token(host: string): Promise<string | undefined> {
    return getOrAdd(this.#tokens, host, () => tokenFor(host, this.config, this.run));
  }

  /** Asks with other credentials than the host's token. */
  askWith(url: URL, authorization: Headers): Promise<Page> {
    const headers = (hop: URL): Headers => (hop.origin === url.origin ? authorization : {});
    return this.exchange({ url, headers }, pageOf);
  }

  post(url: URL, form: Readonly<Record<string, string>>): Promise<Page> {
    const headers = (): Headers => ({
      "content-type": "application/x-www-form-urlencoded",
      accept: "application/json",
    });
    return this.exchange({ url, method: "POST", body: new URLSearchParams(form).toString(), headers }, pageOf);
  }

  /** Asks a registry or a mirror, with the token of the `host` that named the address. Nothing means 404. */
  ask(url: URL, host = url.host): Promise<Page | undefined> {
    const headers = (hop: URL): Promise<Headers> => this.#bearer(hop, hop.origin === url.origin ? host : hop.host);
    return this.exchange({ url, headers, compressed: true }, async (response) =>
      response.status === 404 ? undefined : pageOf(response),
    );
  }

  /** Reads a small file from anywhere. No token goes with it. */
  read(url: URL): Promise<Page> {
    return this.exchange({ ...this.#plain(url), compressed: true }, pageOf);
  }

  /** Streams a package to `path`. `name` is what the progress bar calls it. */
  async download(from: URL | Request, path: string, name: string, retries?: number): Promise<void> {
    const { reporter } = this;
    async function* counted({ url, body, headers }: Response): AsyncIterable<Buffer> {
      let bytes = 0;
      for await (const chunk of body) {
        bytes += chunk.length;
        if (bytes > MAX_DOWNLOAD_BYTES)
          throw new HttpFailure(url, `is over the limit of ${MAX_DOWNLOAD_BYTES / 2 ** 30} GB`);
        reporter.progress(name, bytes, Number(headers["content-length"]) || undefined);
        yield chunk;
      }
    }
    try {
      await this.exchange(
        from instanceof URL ? this.#plain(from) : from,
        (response) => pipeline(counted(successful(response)), createWriteStream(path)),
        retries,
      );
    } finally {
      reporter.done(name);
    }
  }

  async #bearer(url: URL, host: string): Promise<Headers> {
    if (url.protocol !== "https:") return {};
    const token = (await this.token(url.host)) ?? (await this.token(host));
    return token ? { authorization: `Bearer ${token.trim()}` } : {};
  }

  /** A login in the URL itself is sent by Node, and a redirect to another server drops it. */
  #plain(url: URL): Request {
    return { url, headers: (hop) => (hop.username ? {} : netrcLogin(hop, this.run)) };
  }

  async exchange<T>(request: Request, read: (response: Response) => Promise<T>, retries?: number): Promise<T> {
    try {
      return await this.#client.exchange(request, read, retries);
    } catch (error) {
      throw error instanceof HttpFailure ? new Refusal("Download failed", `${error.message}.`) : error;
    }
  }
}

export function successful(response: Response): Response {
  const { status, url } = response;
  if (status >= 200 && status < 300) return response;
  const hint = status === 401 || status === 403 ? `. Check the credentials for ${url.host}` : "";
  throw new HttpFailure(url, describeStatus(status) + hint);
}

export async function pageOf(response: Response): Promise<Page> {
  const bytes = await bytesOf(successful(response), MAX_DOCUMENT_BYTES);
  return { url: response.url, headers: response.headers, bytes, json: () => parseDocument(bytes.toString()) };
}

/** The text may hold credentials, so the message does not repeat it. */
export function resolveUrl(text: string, base?: URL): URL {
  if (URL.canParse(text, base?.href)) return new URL(text, base);
  throw new Refusal(
    "Invalid URL",
    base ? `${publicUrl(base)} names an address that is not a URL.` : "Its address is not a URL.",
  );
}

export function invalidAnswer({ url }: Page, problem: string): Refusal {
  return new Refusal("Invalid answer from the server", `${publicUrl(url)} ${problem}.`);
}
