// The ways to encrypt with a key.
import { decryptGcm, encryptGcm } from "../platform/codec.ts";
import type { Options } from "../state/backends/options.ts";
import { bytesIn, type Keys } from "./keys.ts";
import { askProgram, commandIn } from "./program.ts";

export interface Method {
  readonly address: string;
  readonly keys?: Keys;
  /** Absent for `unencrypted`. */
  readonly cipher?: Cipher;
}

export interface Cipher {
  encrypt(content: Buffer, key: Buffer | undefined): Promise<Buffer>;
  decrypt(ciphertext: Buffer, key: Buffer | undefined): Promise<Buffer>;
}

export function aesGcm(options: Options): Cipher {
  const bytes = options.numbers("aad");
  if (bytes.some((byte) => byte !== (byte & 0xff))) throw new Error("aad must be a list of bytes, from 0 to 255");
  const checked = (key: Buffer | undefined): Buffer => {
    if (key && [16, 24, 32].includes(key.length)) return key;
    throw new Error(`AES-GCM needs a key of 16, 24 or 32 bytes, and the key provider gave ${key?.length ?? 0}`);
  };
  return {
    encrypt: async (content, key) => encryptGcm(checked(key), content, Buffer.from(bytes)),
    decrypt: async (ciphertext, key) => decryptGcm(checked(key), ciphertext, Buffer.from(bytes)),
  };
}

export function externalMethod(options: Options): Cipher {
  const through = (name: string): Cipher["encrypt"] => {
    const command = commandIn(options, name);
    return async (payload, key) => {
      const input = { key: key?.toString("base64"), payload: payload.toString("base64") };
      const output = bytesIn(
        await askProgram(command, "OpenTofu-External-Encryption-Method", input, options),
        "payload",
      );
      if (output.length === 0) throw new Error(`${command[0]} gave an empty payload`);
      return output;
    };
  };
  return { encrypt: through("encrypt_command"), decrypt: through("decrypt_command") };
}
