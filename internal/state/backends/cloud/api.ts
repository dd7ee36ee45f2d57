// Calls to the API of HCP Terraform, Terraform Enterprise and the services that offer the same, which speak JSON:API.
import { jsonIn, textAt } from "../../../credentials/sources.ts";
import type { RunEnvironment } from "../../../platform/environment.ts";
import { isJsonArray, stringifyJson, type Json, type JsonObject } from "../../../values/encodings/json-text.ts";
import { Service, type Answer } from "../service.ts";

const [UNAUTHORIZED, NOT_FOUND] = [401, 404];

export const documentOf = ({ bytes }: Answer): JsonObject => jsonIn(bytes.toString()) ?? {};

export class CloudApi {
  readonly #service: Service;

  constructor(
    readonly host: string,
    private readonly base: URL,
    token: string,
    run: RunEnvironment,
  ) {
    this.#service = new Service(run, {
      name: host,
      timeout: 120_000,
      // The token goes to no other server, such as the one that stores the states.
      authorize: async ({ url }) => ({ ...(url.origin === base.origin && { authorization: `Bearer ${token}` }) }),
      complaint(answer) {
        if (answer.status === UNAUTHORIZED) return `it does not accept the token. Run "cairn login ${host}"`;
        if (answer.status === NOT_FOUND) return "either it does not exist, or the token may not use it";
        const { errors } = documentOf(answer);
        return textAt(errors, 0, "detail") ?? textAt(errors, 0, "title");
      },
    });
  }

  /** `address` counts from the API's own. Rejects unless the call succeeds, or has one of the `expected` statuses. */
  send(method: string, address: string, document?: JsonObject, ...expected: readonly number[]): Promise<Answer> {
    const headers = { "content-type": "application/vnd.api+json" };
    const call = { method, url: new URL(address, this.base), headers, body: document && stringifyJson(document) };
    return this.#service.send(call, ...expected);
  }

  refusal(answer: Answer): Error {
    return this.#service.refusal(answer);
  }

  /** One resource. Nothing if it does not exist, and also if the token may not see it. */
  async find(address: string): Promise<Json | undefined> {
    const answer = await this.send("GET", address, undefined, NOT_FOUND);
    if (!answer.ok) return undefined;
    const { data } = documentOf(answer);
    if (textAt(data, "id") === undefined) throw new Error(`${this.host} gave an answer that cairn cannot read`);
    return data;
  }

  /** The resources of all pages. */
  async list(address: string, filters: Readonly<Record<string, string>>): Promise<Json[]> {
    const all: Json[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filters, "page[size]": "100", "page[number]": `${page}` });
      const document = documentOf(await this.send("GET", `${address}?${query.toString()}`));
      const items = isJsonArray(document.data) ? document.data : [];
      all.push(...items);
      if (items.length === 0 || !textAt(document, "meta", "pagination", "next-page")) return all;
    }
  }
}
