// OpenTofu's format for what is encrypted: JSON with the ciphertext and with what each key provider needs to find its key.
import { causeOf } from "../diagnostics/diagnostic.ts";
import { NO_KEY, Undecodable, type Codec, type Decoded, type Label } from "../platform/codec.ts";
import { recordIn } from "../state/format/shape.ts";
import { isJsonObject } from "../values/encodings/json-text.ts";
import type { Metadata } from "./keys.ts";
import type { Method } from "./methods.ts";

const VERSION = "v0";

/** A multiple of three, so that the pieces' Base64 can be joined. */
const PIECE_BYTES = 3 * 2 ** 20;

const NOT_ENCRYPTED =
  "It is not encrypted, so anyone could have written it. To take it in, add " +
  'method "unencrypted" "migrate" {} to the encryption block, and name it as the fallback for one apply';

interface Envelope {
  readonly metadata: Metadata;
  readonly ciphertext: Buffer;
}

/** The first method writes. Each is tried in turn for reading. */
export class MethodCodec implements Codec {
  constructor(private readonly methods: readonly [Method, ...Method[]]) {}

  get encrypts(): boolean {
    return this.methods[0].cipher !== undefined;
  }

  async encode(content: Buffer, label?: Label): Promise<Buffer> {
    const [{ address, keys, cipher }] = this.methods;
    if (!cipher) return content;
    try {
      const { key, metadata = {} } = (await keys?.forWriting()) ?? {};
      return stringifyEnvelope({ metadata, ciphertext: await cipher.encrypt(content, key) }, label);
    } catch (error) {
      throw new Error(`Cannot encrypt with ${address}: ${causeOf(error)}`);
    }
  }

  async decode(stored: Buffer): Promise<Decoded> {
    const envelope = parseEnvelope(stored);
    if (!envelope) {
      if (this.methods.every(({ cipher }) => cipher)) throw new Undecodable(NOT_ENCRYPTED);
      return { content: stored, outdated: this.encrypts };
    }
    const failures: string[] = [];
    for (const [at, { address, keys, cipher }] of this.methods.entries()) {
      if (!cipher) continue;
      try {
        const content = await cipher.decrypt(envelope.ciphertext, await keys?.forReading(envelope.metadata));
        return { content, outdated: at > 0 };
      } catch (error) {
        failures.push(`\n  ${address}: ${causeOf(error)}`);
      }
    }
    throw new Undecodable(failures.length > 0 ? `No method can decrypt it.\n${failures.join(".")}` : NO_KEY);
  }
}

/** It may be longer than a string can be. */
function stringifyEnvelope({ metadata, ciphertext }: Envelope, label: Label | undefined): Buffer {
  const pieces = [`${JSON.stringify({ ...label, meta: metadata }).slice(0, -1)},"encrypted_data":"`];
  for (let at = 0; at < ciphertext.length; at += PIECE_BYTES) {
    pieces.push(ciphertext.toString("base64", at, at + PIECE_BYTES));
  }
  pieces.push(`","encryption_version":"${VERSION}"}`);
  return Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
}

/** Nothing for what is in the clear. */
function parseEnvelope(stored: Buffer): Envelope | undefined {
  if (!stored.includes('"encrypted_data"')) return undefined;
  const json = recordIn(stored.toString().replace(/^\uFEFF/, ""));
  if (json && json.encryption_version === undefined) return undefined;
  const { meta, encrypted_data: data, encryption_version: version } = json ?? {};
  if (typeof data !== "string") throw new Undecodable("It is cut off or damaged");
  if (version !== VERSION)
    throw new Undecodable(`It has a newer encryption_version than ${VERSION}, which cairn reads`);
  const entries = Object.entries(isJsonObject(meta) ? meta : {});
  return {
    metadata: Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string")),
    ciphertext: Buffer.from(data, "base64"),
  };
}
