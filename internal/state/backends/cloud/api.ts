// Calls to the API of HCP Terraform, Terraform Enterprise and the services that offer the same, which speak JSON:API.
import type { RunEnvironment } from "../../../platform/environment.ts";
import { bytesOf, describeStatus, HttpClient, HttpFailure } from "../../../platform/http/request.ts";
import { isJsonArray, isJsonObject, stringifyJson } from "../../../values/encodings/json-text.ts";
import type { Json, JsonObject } from "../../../values/encodings/json-text.ts";
import { recordIn } from "../../format/shape.ts";
import { LARGEST_SNAPSHOT } from "../../size.ts";
import { Unreachable } from "../../storage.ts";

const POLICY = { retries: 3, firstPause: 250, longestPause: 5000, timeout: 120_000 };

export interface Answer {
  readonly status: number;
  readonly text: string;
}

/** What is at a path of names in a document. */
export function at(json: Json | undefined, ...names: readonly string[]): Json | undefined {
  return names.reduce((inner, name) => (isJsonObject(inner) ? inner[name] : undefined), json);
}

export function textAt(json: Json | undefined, ...names: readonly string[]): string | undefined {
  const found = at(json, ...names);
  return typeof found === "string" ? found : undefined;
}

export class CloudApi {
  readonly #client: HttpClient;

  constructor(
    readonly host: string,
    private readonly base: URL,
    private readonly token: string,
    run: RunEnvironment,
  ) {
    this.#client = new HttpClient(run, POLICY);
  }

  /** `address` counts from the API's own. The token goes to no other server, such as the one that stores the states. */
  async send(method: string, address: string, document?: JsonObject): Promise<Answer> {
    const headers = (hop: URL): Record<string, string> => ({
      "content-type": "application/vnd.api+json",
      ...(hop.origin === this.base.origin && { authorization: `Bearer ${this.token}` }),
    });
    const request = { method, url: new URL(address, this.base), body: document && stringifyJson(document), headers };
    try {
      return await this.#client.exchange(request, async (response) => ({
        status: response.status,
        text: (await bytesOf(response, LARGEST_SNAPSHOT)).toString(),
      }));
    } catch (error) {
      throw error instanceof HttpFailure && error.retryAfter !== undefined ? new Unreachable(error.message) : error;
    }
  }

  /** Rejects unless the call succeeded. */
  documentOf(answer: Answer): JsonObject {
    return recordIn(this.textOf(answer)) ?? {};
  }

  textOf({ status, text }: Answer): string {
    if (status >= 200 && status < 300) return text;
    if (status === 401) throw new Error(`${this.host} does not accept the token. Run "cairn login ${this.host}"`);
    const errors = recordIn(text)?.errors;
    const [first] = isJsonArray(errors) ? errors : [];
    const reason = status === 404 ? NOT_FOUND : textAt(first, "detail") || textAt(first, "title");
    throw new Error(`${this.host} ${describeStatus(status)}${reason ? `: ${reason.replace(/\.$/, "")}` : ""}`);
  }

  /** One resource, or nothing if the answer is 404. */
  async find(address: string): Promise<Json | undefined> {
    const answer = await this.send("GET", address);
    if (answer.status === 404) return undefined;
    const { data } = this.documentOf(answer);
    if (textAt(data, "id") === undefined) throw new Error(`${this.host} gave an answer that cairn cannot read`);
    return data;
  }

  /** The resources of all pages. */
  async list(address: string, filters: Readonly<Record<string, string>>): Promise<Json[]> {
    const all: Json[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filters, "page[size]": "100", "page[number]": `${page}` });
      const document = this.documentOf(await this.send("GET", `${address}?${query.toString()}`));
      const items = isJsonArray(document.data) ? document.data : [];
      all.push(...items);
      if (items.length === 0 || !at(document, "meta", "pagination", "next-page")) return all;
    }
  }
}

/** The API answers alike in both cases. */
const NOT_FOUND = "either it does not exist, or the token may not use it";
