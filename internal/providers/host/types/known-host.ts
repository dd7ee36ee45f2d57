import { knownHostsName, parsePublicKey } from "../../system/ssh/known-hosts.ts";
import { hasLine, lineSteps, type LineFile } from "../files/sync-line.ts";
import { each, ENSURE, literalPath, matching, publicKey } from "../harness/common-fields.ts";
import { required, text, texts, whole, withDefault, type Arguments } from "../harness/fields.ts";
import type { ResourceType, Turn } from "../harness/resource-type.ts";

const checkHost = matching(
  /^[\w*?:][\w*?:.%-]*$/,
  "must be a host name, an address or a pattern, without spaces or commas",
);

const FIELDS = {
  name: required(text("The host's name or address.", checkHost)),
  key: required(text("Its public key, as in a `.pub` file. A host has one line for each type of key.", publicKey)),
  aliases: texts("Its other names and addresses.", each(checkHost)),
  port: withDefault(22, whole("Its SSH port.", 1, 65_535)),
  path: withDefault("/etc/ssh/ssh_known_hosts", text("The file.", literalPath)),
  ensure: ENSURE,
};

type KnownHost = Arguments<typeof FIELDS>;

function fileOf({ args, machine }: Turn<KnownHost>): LineFile {
  const start = `${knownHostsName(args.name, args.port)} ${parsePublicKey(args.key)!.type}`;
  return {
    locate: () => machine.locate(args.path, "follow"),
    owns(line) {
      const [hosts = "", type] = line.split(/\s+/);
      return `${hosts.split(",")[0]!.toLowerCase()} ${type}` === start;
    },
    access: { mode: 0o644 },
  };
}

function lineOf({ name, aliases = [], port, key }: KnownHost): string {
  const { type, blob } = parsePublicKey(key)!;
  return `${[name, ...aliases].map((host) => knownHostsName(host, port)).join(",")} ${type} ${blob}`;
}

export const knownHost: ResourceType<typeof FIELDS> = {
  description: "One line of a `known_hosts` file.",
  fields: FIELDS,
  keys: ["name", "key", "port", "path"],

  reach({ name, key, port, path }, place) {
    const type = key && parsePublicKey(key)?.type;
    const line = name && type && port && path && `${type} key of ${knownHostsName(name, port)} in ${place.full(path)}`;
    return {
      claims: [line ? place.claim("known", line) : undefined],
      needs: [place.needsPath(path, "its file or folder")],
      keeps: place.passagesTo(path),
    };
  },

  read: async (turn) => ((await hasLine(turn, fileOf(turn))) ? {} : undefined),

  steps(turn) {
    const { args } = turn;
    return lineSteps(turn, fileOf(turn), args.path, args.ensure === "absent" ? undefined : lineOf(args));
  },

  undo: async (turn) => (turn.memory.created ? lineSteps(turn, fileOf(turn), turn.args.path, undefined) : []),
};
