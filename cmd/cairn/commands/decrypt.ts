import { decryptStored } from "../../../internal/stack/encryption/decrypt.ts";
import type { Command } from "../command.ts";
import { VARIABLE_FLAGS } from "../flags.ts";

export const decrypt: Command = {
  description:
    "FILE is a backup of a host resource or of the state, a rescue file or a journal. It is decrypted with the " +
    "state's method or a fallback, and printed with all its secrets.",
  operands: ["FILE"],
  flags: VARIABLE_FLAGS,
  async run(invocation) {
    // A backup may be of any size, and need not be text.
    const write = (content: Buffer | string): Promise<void> =>
      new Promise((resolve, reject) => process.stdout.write(content, (error) => (error ? reject(error) : resolve())));
    await invocation.perform((run) => decryptStored(run, invocation.args.operand, write));
  },
};
