// A key from a program.
import type { Options } from "../../state/backends/options.ts";
import { asRecord } from "../../state/format/shape.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { bytesIn, type KeyProvider } from "../keys.ts";
import { askProgram, commandIn } from "../program.ts";

export function externalKeys(options: Options): KeyProvider {
  const command = commandIn(options, "command");
  const ask = async (input: JsonObject, name: string): Promise<{ key: Buffer; meta: JsonObject }> => {
    const answer = await askProgram(command, "OpenTofu-External-Key-Provider", input, options);
    const key = bytesIn(asRecord(answer.keys, "keys"), name);
    // As the start of a chain, an empty key would give one that anybody can derive.
    if (key.length === 0) throw new Error(`${command[0]} gave an empty ${name}`);
    return { key, meta: { external_data: asRecord(answer.meta ?? {}, "meta").external_data ?? null } };
  };
  return {
    // OpenTofu's manual says that it sends a bare null here, but this is what programs get from it.
    encryptionKey: () => ask({ external_data: null }, "encryption_key"),
    decryptionKey: async (meta) => (await ask(meta, "decryption_key")).key,
  };
}
