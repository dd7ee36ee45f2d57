// A container in Azure Blob Storage, and the ways of proving who is calling.
import { createHmac } from "node:crypto";
import { azureCloud, type AzureCloud } from "../../credentials/azure-cloud.ts";
import { azureSubscription, azureTokens } from "../../credentials/azure.ts";
import { jsonIn, renewing, textAt, TokenClient } from "../../credentials/sources.ts";
import type { Headers } from "../../platform/http/request.ts";
import type { Options } from "./options.ts";
import { customerKeyHeaders, Service, urlOf, type Answer, type Call } from "./service.ts";

/** The first that takes a blob of more than 256 MB in one request. */
const API_VERSION = "2019-12-12";
const NOT_FOUND = 404;
const LONGEST_TIMER = 2 ** 31 - 1;

export interface BlobCall extends Omit<Call, "url"> {
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** The codes of the refusals that the caller deals with. */
  readonly expected?: readonly string[];
}

export interface BlobAnswer extends Answer {
  /** Of a refusal. */
  readonly code?: string;
}

export class Container {
  /** The account and the container. */
  readonly key: string;
  readonly url: string;
  /** For each call that reads a blob or its metadata, and for each that writes one. */
  readonly decryption: Headers;
  readonly encryption: Headers;
  readonly #service: Service;
  readonly #signature: string | undefined;

  static async open(options: Options): Promise<Container> {
    if (options.text("endpoint", "ARM_ENDPOINT")) {
      throw new Error(
        "cairn does not support endpoint or ARM_ENDPOINT. Name a cloud with environment or metadata_host",
      );
    }
    if (options.flag("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")) {
      throw new Error("cairn does not support lookup_blob_endpoint or ARM_USE_DNS_ZONE_ENDPOINT");
    }
    const [account, name] = [options.required("storage_account_name"), options.required("container_name")];
    if (!/^[a-z\d]+$/i.test(account)) throw new Error("storage_account_name may hold only letters and digits");
    return new Container(options, await azureCloud(options), account, name);
  }

  private constructor(options: Options, cloud: AzureCloud, account: string, name: string) {
    this.key = `${account}/${name}`;
    this.url = `https://${account}.blob.${cloud.storageSuffix}/${encodeURIComponent(name)}`;

    const key = customerKeyHeaders("x-ms", options, "customer_provided_key", "ARM_CUSTOMER_PROVIDED_KEY");
    const scope = options.text("encryption_scope", "ARM_ENCRYPTION_SCOPE");
    if (key && scope) throw new Error("Set either customer_provided_key or encryption_scope, and not both");
    this.decryption = key ?? {};
    this.encryption = scope ? { "x-ms-encryption-scope": scope } : this.decryption;

    const accessKey = options.text("access_key", "ARM_ACCESS_KEY");
    this.#signature = accessKey ? undefined : options.text("sas_token", "ARM_SAS_TOKEN")?.trim().replace(/^\?/, "");
    const seconds = options.count("timeout_seconds", "ARM_TIMEOUT_SECONDS");
    this.#service = new Service(options, {
      name: "Azure Storage",
      timeout: seconds === undefined ? undefined : Math.min(1000 * seconds || Infinity, LONGEST_TIMER),
      authorize: this.#signature ? async () => ({}) : authorization(options, cloud, account, accessKey),
      complaint: (answer) =>
        [codeOf(answer), /<Message>(.*)/.exec(answer.bytes.toString())?.[1]?.replace(/<.*/, "")]
          .filter(Boolean)
          .join(": "),
    });
  }

  /** A call on a blob, or without a name on the container. */
  async send(blob: string, { query, expected = [], ...call }: BlobCall): Promise<BlobAnswer> {
    const url = urlOf(this.url, blob && `/${encodeURIComponent(blob)}`, query);
    if (this.#signature) url.search += `${url.search && "&"}${this.#signature}`;
    const headers = { ...call.headers, "x-ms-version": API_VERSION };
    const body = call.body ?? (call.method === "PUT" ? "" : undefined);
    const answer = await this.#service.send({ ...call, url, headers, body }, NOT_FOUND, 409, 412);
    const code = codeOf(answer);
    if (answer.ok || expected.includes(code ?? "")) return { ...answer, code };
    throw this.#service.refusal(answer);
  }

  /** The blobs under a prefix, by the rest of their names. */
  async names(prefix: string): Promise<string[]> {
    const names: string[] = [];
    let marker: string | undefined;
    do {
      const query = { restype: "container", comp: "list", prefix, marker };
      const page = (await this.send("", { method: "GET", query })).bytes.toString();
      names.push(...elements(page, "Name").map((name) => name.slice(prefix.length)));
      [marker] = elements(page, "NextMarker");
    } while (marker);
    return names;
  }

  get(blob: string): Promise<BlobAnswer> {
    return this.send(blob, { method: "GET", headers: this.decryption, expected: ["BlobNotFound"] });
  }

  put(blob: string, body: string | Buffer, more: Headers = {}, expected?: readonly string[]): Promise<BlobAnswer> {
    const headers = { "content-type": "application/json", "x-ms-blob-type": "BlockBlob", ...this.encryption, ...more };
    return this.send(blob, { method: "PUT", body, headers, expected });
  }

  async delete(blob: string, more: Headers = {}): Promise<void> {
    const headers = { "x-ms-delete-snapshots": "include", ...more };
    await this.send(blob, { method: "DELETE", headers, expected: ["BlobNotFound"] });
  }
}

const codeOf = ({ headers }: Answer): string | undefined => textAt(headers, "x-ms-error-code");

const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The text of each element with this name. A listing's have no attributes and no children. */
function elements(xml: string, name: string): string[] {
  return Array.from(xml.matchAll(new RegExp(`<${name}>([^<]+)<`, "g")), ([, text = ""]) =>
    text.replace(/&(\w+);/g, (whole, entity: string) => ENTITIES[entity] ?? whole),
  );
}

/** Without a key or `use_azuread_auth`, the credentials serve to fetch the account's key. */
function authorization(
  options: Options,
  cloud: AzureCloud,
  account: string,
  accessKey: string | undefined,
): (call: Call) => Promise<Headers> {
  if (accessKey) return async (call) => signed(call, account, accessKey);
  const token = azureTokens(options, cloud);
  const bearer = async (resource: string): Promise<Headers> => ({ authorization: `Bearer ${await token(resource)}` });
  if (options.flag("use_azuread_auth", "ARM_USE_AZUREAD")) {
    return async () => ({ ...(await bearer("https://storage.azure.com")), "x-ms-date": new Date().toUTCString() });
  }
  const group = options.text("resource_group_name");
  if (!group) throw new Error("Set resource_group_name, or else use_azuread_auth, access_key or sas_token");
  const fetchedKey = renewing(async () => {
    const headers = await bearer(cloud.audience);
    const [subscription, resourceGroup] = [await azureSubscription(options), group].map(encodeURIComponent);
    const path = `/subscriptions/${subscription}/resourceGroups/${resourceGroup}/providers/Microsoft.Storage/storageAccounts/${account}/listKeys`;
    const url = urlOf(cloud.resourceManager, path, { "api-version": "2023-01-01" });
    const keys = await new TokenClient(options).text(url, { method: "POST", headers, body: "" });
    const value = textAt(jsonIn(keys), "keys", 0, "value");
    if (!value) throw new Error(`Azure gave no key for the account ${account}`);
    return { value, expires: Infinity };
  });
  return async (call) => signed(call, account, await fetchedKey());
}

const SIGNED_HEADERS = [
  "content-encoding",
  "content-language",
  "content-length",
  "content-md5",
  "content-type",
  "date",
  "if-modified-since",
  "if-match",
  "if-none-match",
  "if-unmodified-since",
  "range",
];

/** Azure's scheme "Shared Key". */
function signed({ method, url, headers: given, body = "" }: Call, account: string, key: string): Headers {
  const date = { "x-ms-date": new Date().toUTCString() };
  const headers: Headers = { ...given, ...date, "content-length": String(Buffer.byteLength(body) || "") };
  const own = Object.keys(headers).filter((name) => name.startsWith("x-ms-"));
  const lines = [
    method,
    ...SIGNED_HEADERS.map((name) => headers[name] ?? ""),
    // Azure sorts an underscore before the digits, and a metadata name may hold both.
    ...own
      .sort((a, b) => (a.replaceAll("_", "/") < b.replaceAll("_", "/") ? -1 : 1))
      .map((name) => `${name}:${headers[name]}`),
    `/${account}${url.pathname}`,
    ...[...url.searchParams.keys()].sort().map((name) => `${name}:${url.searchParams.get(name)}`),
  ];
  const signature = createHmac("sha256", Buffer.from(key, "base64")).update(lines.join("\n")).digest("base64");
  return { ...date, authorization: `SharedKey ${account}:${signature}` };
}
