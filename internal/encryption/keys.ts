// One key provider during one run. It is asked for each key once.
import { causeOf } from "../diagnostics/diagnostic.ts";
import { asText, inside, parseRecord } from "../state/format/shape.ts";
import { stringifyJson, type JsonObject } from "../values/encodings/json-text.ts";
import { getOrAdd } from "../values/maps.ts";

/** Stored beside the ciphertext: for each key provider's name, the Base64 of its JSON. */
export type Metadata = Readonly<Record<string, string>>;

/** `chained` is the key of the provider that its `chain` names. */
export interface KeyProvider {
  /** `meta` is stored in the clear. */
  encryptionKey(chained?: Buffer): Promise<{ readonly key: Buffer; readonly meta: JsonObject }>;
  decryptionKey(meta: JsonObject, chained?: Buffer): Promise<Buffer>;
}

export const bytesIn = (json: JsonObject, name: string): Buffer => Buffer.from(asText(json[name], name), "base64");

/** The longest key or salt. */
export const MOST_BYTES = 1024;

export function within(number: number | undefined, name: string, least: number, most: number): number {
  if (number !== undefined && least <= number && number <= most) return number;
  throw new Error(`${name} must be from ${least} to ${most}`);
}

export class Keys {
  #provider: Promise<KeyProvider> | undefined;
  #forWriting: Promise<{ readonly key: Buffer; readonly metadata: Metadata }> | undefined;
  readonly #forReading = new Map<string, Promise<Buffer>>();

  constructor(
    readonly address: string,
    /** What its metadata is stored under. */
    readonly alias: string,
    /** Where it is declared, for messages. */
    private readonly place: string,
    private readonly load: () => Promise<KeyProvider>,
    private readonly chain?: Keys,
  ) {}

  forWriting(): Promise<{ readonly key: Buffer; readonly metadata: Metadata }> {
    return (this.#forWriting ??= (async () => {
      const chained = await this.chain?.forWriting();
      const { key, meta } = await this.#ask((provider) => provider.encryptionKey(chained?.key));
      return {
        key,
        metadata: { ...chained?.metadata, [this.alias]: Buffer.from(stringifyJson(meta)).toString("base64") },
      };
    })());
  }

  async forReading(metadata: Metadata): Promise<Buffer> {
    const stored = Object.hasOwn(metadata, this.alias) ? metadata[this.alias] : undefined;
    if (stored === undefined) {
      const names = Object.keys(metadata).map((name) => JSON.stringify(name));
      throw new Error(
        `It was encrypted with ${names.join(" and ") || "no key provider"}, and not with "${this.alias}". ` +
          "A key provider that is renamed needs its old address as encrypted_metadata_alias",
      );
    }
    const chained = await this.chain?.forReading(metadata);
    return getOrAdd(this.#forReading, `${stored} ${chained?.toString("hex")}`, () =>
      this.#ask((provider) => {
        const meta = inside("its metadata", () => parseRecord(Buffer.from(stored, "base64").toString()));
        return provider.decryptionKey(meta, chained);
      }),
    );
  }

  async #ask<T>(question: (provider: KeyProvider) => Promise<T>): Promise<T> {
    try {
      return await question(await (this.#provider ??= this.load()));
    } catch (error) {
      throw new Error(`${this.address} at ${this.place} gave no key: ${causeOf(error).replace(/\.$/, "")}`);
    }
  }
}
