// What a `provider "host"` block may say.
import { HOST_NAME, JUMP, USER_NAME } from "../platform/ssh/login.ts";
import { messageOf } from "../providers/error-message.ts";
import type { ProviderMessage } from "../providers/provider.ts";
import { blockSchema, type BlockSchema } from "../schema/schema.ts";
import { attributeStep } from "../values/path.ts";
import { attributeOf, isMapping, type Value } from "../values/value.ts";
import { USUAL_BACKUP_FOLDER } from "./files/backups.ts";
import { atMostOne, attributesOf, blockOf, checkFields, decode, flag, literalPath } from "./resource/fields.ts";
import {
  matching,
  notEmpty,
  oneLine,
  publicKey,
  required,
  secret,
  text,
  whole,
  withDefault,
} from "./resource/fields.ts";
import type { Arguments } from "./resource/fields.ts";

const FIELDS = {
  root: text("Manage the system under this folder instead of `/`.", literalPath),
  parallelism: withDefault(1, whole("How many resources may change the machine at once.", 1, 256)),
  backup_directory: withDefault(
    USUAL_BACKUP_FOLDER,
    text("Where backups go, on the machine that cairn runs on.", literalPath),
  ),
};

const SSH_FIELDS = {
  host: required(
    text(
      "The machine's name or address, or an alias from the SSH configuration.",
      matching(HOST_NAME, "must be a host name or an address"),
    ),
  ),
  port: whole("Its SSH port. Without it, what the SSH configuration says, or 22.", 1, 65_535),
  user: text(
    "Whom to log in as. Without it, what the SSH configuration says, or the user who runs cairn.",
    matching(USER_NAME, "must be a user's name"),
  ),
  config_file: text("An SSH configuration to read instead of `~/.ssh/config` and the system's.", notEmpty),
  jump: text(
    "Machines to reach it through, as for `ssh -J`: `[user@]host[:port]`, with commas between several.",
    matching(JUMP, 'must be as in "bastion" or "deploy@bastion.example.org:2222", with commas between several'),
  ),
  private_key_file: text(
    "A private key. Without one, those of the SSH configuration, the usual ones in `~/.ssh` and the agent's.",
    notEmpty,
  ),
  private_key: secret(text("The text of a private key, instead of `private_key_file`.", notEmpty)),
  private_key_passphrase: secret(
    text("The passphrase of either, or of a key that the SSH configuration names.", notEmpty),
  ),
  certificate: text(
    "The text of the key's certificate. Without it, the file that has `-cert.pub` after the key's name.",
    publicKey,
  ),
  known_hosts_file: text(
    "A `known_hosts` file that lists the machine or its authority. Without it, those of the user and of the system.",
    notEmpty,
  ),
  host_key: text("The public key of the host, or of the authority that signed it, instead of a file.", publicKey),
  sudo: withDefault(false, flag("Do everything as root, through `sudo`.")),
  sudo_password: secret(text("What to answer if `sudo` asks for a password.", oneLine)),
  timeout: withDefault(20, whole("Seconds that one attempt to log in may take.", 1, 3600)),
  wait: withDefault(0, whole("Seconds to keep trying, for a machine that is still starting.", 0, 86_400)),
};

export type SshSettings = Arguments<typeof SSH_FIELDS>;
export type Settings = Arguments<typeof FIELDS> & { readonly ssh: SshSettings | undefined };

export const SETTINGS_SCHEMA: BlockSchema = blockSchema(attributesOf(FIELDS), {
  ssh: { nesting: "single", block: blockOf(SSH_FIELDS, "Manage another machine.") },
});

function sshBlock(config: Value): Value | undefined {
  const block = attributeOf(config, "ssh");
  return block && isMapping(block) ? block : undefined;
}

export function checkSettings(config: Value): ProviderMessage[] {
  const ssh = sshBlock(config);
  const own = checkFields(FIELDS, config).map(messageOf);
  if (!ssh) return own;
  const inner = [
    ...checkFields(SSH_FIELDS, ssh),
    ...atMostOne(ssh, ["private_key_file", "private_key"]),
    ...atMostOne(ssh, ["known_hosts_file", "host_key"]),
  ].map(messageOf);
  return [...own, ...inner.map((message) => ({ ...message, path: [attributeStep("ssh"), ...(message.path ?? [])] }))];
}

/** Takes a configuration that is wholly known. */
export function readSettings(config: Value): Settings {
  const ssh = sshBlock(config);
  return { ...decode(FIELDS, config), ssh: ssh && decode(SSH_FIELDS, ssh) };
}
