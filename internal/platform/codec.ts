// What stands between cairn and all that it stores. `internal/encryption` makes one from the configuration.
import { createCipheriv, createDecipheriv, randomBytes, randomUUID, type CipherGCMTypes } from "node:crypto";

export interface Codec {
  /** False where old files are still decrypted, but new ones are written in the clear. */
  readonly encrypts: boolean;
  /** If it encrypts, it gives one line of JSON, in which the `label` can be read without the key. */
  encode(content: Buffer, label?: Label): Promise<Buffer>;
  /** Rejects with `Undecodable`, also for what is in the clear and must not be. */
  decode(stored: Buffer): Promise<Decoded>;
}

/** What a backend may need to know of a state. */
export interface Label {
  readonly serial: number;
  readonly lineage: string;
}

export interface Decoded {
  readonly content: Buffer;
  /** Only a fallback could read it, so it should be written again. */
  readonly outdated: boolean;
}

/** Its message is whole sentences about "it", without the last full stop. */
export class Undecodable extends Error {}

export const NO_KEY =
  "It is encrypted, and there is no method to decrypt it with. Give one in the encryption block or in TF_ENCRYPTION";

const [NONCE_BYTES, TAG_BYTES] = [12, 16];

const cipherFor = (key: Buffer): CipherGCMTypes => `aes-${key.length * 8}-gcm` as CipherGCMTypes;

/** A random nonce, the ciphertext and the tag. `bound` is not stored, and must be the same for decrypting. */
export function encryptGcm(key: Buffer, content: Buffer, bound: Buffer = Buffer.alloc(0)): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(cipherFor(key), key, nonce).setAAD(bound);
  return Buffer.concat([nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}

export function decryptGcm(key: Buffer, stored: Buffer, bound: Buffer = Buffer.alloc(0)): Buffer {
  try {
    const decipher = createDecipheriv(cipherFor(key), key, stored.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(bound).setAuthTag(stored.subarray(NONCE_BYTES).subarray(-TAG_BYTES));
    const content = decipher.update(stored.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return content;
  } catch {
    throw new Undecodable("The key is wrong, or the data is damaged");
  }
}

/**
 * A random key for a file that is written piece by piece, and whose first line holds that key as the codec encrypts it.
 * A piece then costs no call to a key service or a program, and need not be waited for.
 */
export class DataKey {
  static readonly #made = new WeakMap<Codec, Promise<DataKey>>();

  private constructor(
    private readonly key: Buffer,
    readonly encrypted: string,
  ) {}

  /** One for each codec, and so for each run. Nothing where files are written in the clear. */
  static async of(codec: Codec | undefined): Promise<DataKey | undefined> {
    if (!codec?.encrypts) return undefined;
    const make = async (key: Buffer): Promise<DataKey> => new DataKey(key, (await codec.encode(key)).toString());
    if (!this.#made.has(codec)) this.#made.set(codec, make(randomBytes(32)));
    return this.#made.get(codec);
  }

  static async from(encrypted: string, codec: Codec | undefined): Promise<DataKey> {
    if (!codec) throw new Undecodable(NO_KEY);
    return new DataKey((await codec.decode(Buffer.from(encrypted))).content, encrypted);
  }

  /** A JSON string and a line end. */
  encryptLine(content: Buffer | string, bound = ""): string {
    return `"${encryptGcm(this.key, Buffer.from(content), Buffer.from(bound)).toString("base64")}"\n`;
  }

  decryptLine(line: string, bound = ""): Buffer {
    return decryptGcm(this.key, Buffer.from(line, "base64"), Buffer.from(bound));
  }
}

export const START_OF_ENCRYPTED_FILE = '{"cairn_encrypted_file":1,';

/** A file of any size. Each line is bound to its place, and the last one is empty, so that a missing one shows. */
export async function* encryptFile(chunks: AsyncIterable<Buffer>, key: DataKey): AsyncGenerator<string> {
  const id = randomUUID();
  let number = 0;
  yield `${JSON.stringify({ cairn_encrypted_file: 1, id, encrypted_key: key.encrypted })}\n`;
  for await (const chunk of chunks) if (chunk.length > 0) yield key.encryptLine(chunk, `${id} ${++number}`);
  yield key.encryptLine("", `${id} ${++number}`);
}

export async function* decryptFile(lines: Iterable<string>, codec: Codec | undefined): AsyncGenerator<Buffer> {
  let header: { readonly id: string; readonly key: DataKey } | undefined;
  let number = 0;
  for (const line of lines) {
    if (header) {
      const chunk = header.key.decryptLine(line, `${header.id} ${++number}`);
      if (chunk.length === 0) return;
      yield chunk;
    } else {
      const { id, encrypted_key: key } = JSON.parse(line) as Record<string, unknown>;
      header = { id: String(id), key: await DataKey.from(String(key), codec) };
    }
  }
  throw new Undecodable("It is cut off");
}
