// A bucket, through Cloud Storage's JSON API.
import { googleAuthorization } from "../../credentials/google.ts";
import { jsonIn, textAt } from "../../credentials/sources.ts";
import type { Headers } from "../../platform/http/request.ts";
import { asRecords, asText, parseRecord } from "../format/shape.ts";
import type { Options } from "./options.ts";
import { customerKeyHeaders, Service, urlOf } from "./service.ts";

/** As a condition, it lets a write only create. */
export const ABSENT_GENERATION = "0";

const [NOT_FOUND, PRECONDITION_FAILED] = [404, 412];

/** The address of an emulator, which gets no credentials. */
export const emulatorIn = ({ STORAGE_EMULATOR_HOST: host }: NodeJS.ProcessEnv): string | undefined =>
  host ? host.replace(/^(?!https?:)/, "http://") : undefined;

export class GcsBucket {
  readonly name: string;
  /** Of an endpoint other than Google's usual one. */
  readonly host: string | undefined;
  readonly #service: Service;
  readonly #objects: string;
  readonly #uploads: string;
  readonly #customerKey: Headers;
  readonly #kmsKey: string | undefined;

  constructor(options: Options) {
    const setting = (name: string): string | undefined =>
      options.text(name, `GOOGLE_BACKEND_${name.toUpperCase()}`, `GOOGLE_${name.toUpperCase()}`);
    this.name = options.required("bucket");
    if (!/^[\w.-]+$/.test(this.name)) throw new Error("bucket must be a bucket's name, without gs:// or a path");
    const universeDomain = options.text(
      "universe_domain",
      "GOOGLE_BACKEND_UNIVERSE_DOMAIN",
      "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
    );
    const emulator = emulatorIn(options.environment);
    const custom = setting("storage_custom_endpoint") ?? emulator;
    const address = custom ?? `https://storage.${universeDomain ?? "googleapis.com"}`;
    if (!/^https?:\/\//.test(address) || !URL.canParse(address)) {
      throw new Error(
        "storage_custom_endpoint must be a URL, such as https://storage-xyz.p.googleapis.com/storage/v1/",
      );
    }
    const { origin, host, pathname } = new URL(address);
    this.host = custom || universeDomain ? host : undefined;
    this.#objects = `${origin}${pathname.replace(/(?:\/b)?\/?$/, "") || "/storage/v1"}/b/${this.name}/o`;
    this.#uploads = `${origin}/upload/storage/v1/b/${this.name}/o`;

    const key = customerKeyHeaders("x-goog", options, "encryption_key", "GOOGLE_ENCRYPTION_KEY");
    this.#kmsKey = options.text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
    if (key && this.#kmsKey) throw new Error("Set either encryption_key or kms_encryption_key, and not both");
    this.#customerKey = key ?? {};

    const credentials = {
      accessToken: options.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
      credentials: setting("credentials"),
      impersonate: setting("impersonate_service_account"),
      delegates: options.texts("impersonate_service_account_delegates"),
      universeDomain,
    };
    this.#service = new Service(options, {
      name: "Cloud Storage",
      authorize: address === emulator ? async () => ({}) : googleAuthorization(credentials, options),
      // A download's error is plain text.
      complaint: ({ bytes }) =>
        textAt(jsonIn(bytes.toString()), "error", "message") ?? /^[^<{\n]*/.exec(bytes.toString())?.[0],
    });
  }

  /** The objects straight under a prefix, by the rest of their names. */
  async names(prefix: string): Promise<string[]> {
    const names: string[] = [];
    let pageToken: string | undefined;
    do {
      const url = urlOf(this.#objects, "", { prefix, delimiter: "/", fields: "items/name,nextPageToken", pageToken });
      const page = parseRecord((await this.#service.send({ method: "GET", url })).bytes.toString());
      names.push(...asRecords(page.items, "items").map(({ name }) => asText(name, "name").slice(prefix.length)));
      pageToken = textAt(page, "nextPageToken");
    } while (pageToken);
    return names;
  }

  async get(name: string, plain?: "without key"): Promise<{ bytes: Buffer; generation?: string } | undefined> {
    const url = urlOf(this.#objects, `/${encodeURIComponent(name)}`, { alt: "media" });
    const call = { method: "GET", url, headers: plain ? {} : this.#customerKey };
    const { ok, bytes, headers } = await this.#service.send(call, NOT_FOUND);
    return ok ? { bytes, generation: textAt(headers, "x-goog-generation") } : undefined;
  }

  /** Gives the new generation, or nothing if the object's is not the one named. */
  async put(
    name: string,
    body: string | Buffer,
    ifGenerationMatch?: string,
    plain?: "without key",
  ): Promise<string | undefined> {
    const kmsKeyName = plain ? undefined : this.#kmsKey;
    const url = urlOf(this.#uploads, "", { uploadType: "media", name, ifGenerationMatch, kmsKeyName });
    const headers = { "content-type": "application/json", ...(!plain && this.#customerKey) };
    const call = { method: "POST", url, headers, body };
    const { ok, bytes } = await this.#service.send(call, ...(ifGenerationMatch ? [PRECONDITION_FAILED] : []));
    return ok ? asText(parseRecord(bytes.toString()).generation, "generation") : undefined;
  }

  /** Leaves an object of another generation alone. */
  async delete(name: string, ifGenerationMatch?: string): Promise<void> {
    const url = urlOf(this.#objects, `/${encodeURIComponent(name)}`, { ifGenerationMatch });
    await this.#service.send({ method: "DELETE", url }, NOT_FOUND, ...(ifGenerationMatch ? [PRECONDITION_FAILED] : []));
  }
}
