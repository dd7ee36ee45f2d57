import { Failure } from "../../platform/failure.ts";
import { parsePublicKey } from "../../platform/ssh/known-hosts.ts";
import type { User } from "../accounts.ts";
import { bodyOf } from "../files/contents.ts";
import { renameIntoPlace } from "../files/rewrite.ts";
import { fileSteps, inTheWay, isAsWritten, removalSteps, type Target } from "../files/sync-file.ts";
import { readShared } from "../files/sync-line.ts";
import { KEYS_PATH, keysClaim, keysFile, likelyPath, usualPath } from "../files/user-keys.ts";
import { accountName, ENSURE, oneLine, required, requiredUnlessAbsent, text, texts } from "../resource/fields.ts";
import type { Arguments, Check } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

/** As sshd(8) reads them: they end at the first space outside quotes. */
const OPTIONS = /^(?:[^\s"]|"(?:\\"|\\(?!")|[^"\\])*")+\s+/;

const linesOf = (entries: readonly string[]): string[] =>
  entries.flatMap((entry) => entry.split("\n").map((line) => line.trim())).filter(Boolean);

const isKey = (line: string): boolean =>
  (parsePublicKey(line) ?? parsePublicKey(line.replace(OPTIONS, ""))) !== undefined;

/** An entry without a key is more likely a file that came out empty than a wish to shut somebody out. */
const checkKeys: Check<readonly string[]> = (entries) => {
  const at = entries.findIndex((entry) => {
    const lines = linesOf([entry]);
    const keys = lines.filter((line) => !line.startsWith("#"));
    return keys.length === 0 || !keys.every(isKey) || lines.some(oneLine);
  });
  return at < 0 ? undefined : `must hold public keys, such as "ssh-ed25519 AAAA...", and keys[${at}] does not`;
};

const FIELDS = {
  user: required(text("Whose account the keys open.", accountName)),
  keys: texts(
    "All the keys, each as in a `.pub` file, with any options in front. One entry may have several lines. Required unless `ensure` is `absent`.",
    checkKeys,
  ),
  path: KEYS_PATH,
  ensure: ENSURE,
};

type Context = ResourceContext<Arguments<typeof FIELDS>>;

async function targetAt(context: Context, user: User, path: string): Promise<Target> {
  const located = await keysFile(context, user, path).locate();
  const { entry } = located;
  if (entry && entry.kind !== "file") throw inTheWay(located.path, entry, "file");
  if (entry && entry.links > 1) {
    throw new Failure(`Cannot manage ${located.path}`, "It has hard links, so another file would change with it.");
  }
  return { ...located, history: context.privateData, name: path };
}

/** No rule tells which key a login needs, so cairn tries one, and can still undo the change over the open connection. */
function unlessLockedOut({ machine }: Context, target: Target, steps: readonly Step[]): Step[] {
  const { system } = machine;
  const { path, entry, history } = target;
  if (!entry) return [...steps];
  return steps.map((step) => ({
    ...step,
    async run() {
      const [old, { created, written }] = [await readShared(machine, target), history];
      await step.run();
      try {
        await system.checkLogin();
      } catch (error) {
        await renameIntoPlace(system, path, (temporary) => system.create(temporary, old, entry));
        Object.assign(history, { created, written });
        const cause = error instanceof Failure ? ` ${error.detail}` : "";
        const detail = `cairn could not log in after the change, and has put ${path} back. Keep the key that it logs in with, or have it use another first.${cause}`;
        throw new Failure("Refusing to lock cairn out", detail, "keys");
      }
    },
  }));
}

async function removal(context: Context, user: User, path: string): Promise<Step[]> {
  const target = await targetAt(context, user, path);
  return unlessLockedOut(context, target, await removalSteps(context, target));
}

async function presentSteps(context: Context): Promise<Step[]> {
  const { args, machine, privateData } = context;
  const user = await machine.accounts.requireUser(args.user, "user");
  const path = context.isGiven("path") ? args.path! : usualPath(user);
  const file = keysFile(context, user, path);
  const target = await targetAt(context, user, path);
  const body = bodyOf(
    Buffer.from(
      linesOf(args.keys ?? [])
        .map((line) => `${line}\n`)
        .join(""),
    ),
  );
  // A file elsewhere is often root's, so that its user cannot add a key.
  const access = target.entry && path !== usualPath(user) ? {} : file.access;
  // A home may have moved with its files or without them.
  const hasMoved = path !== (privateData.home_file ?? args.path ?? path);
  if (hasMoved && !(await isAsWritten(machine, target))) privateData.created = undefined;
  const steps = await fileSteps(context, target, { body, access, diff: "always" });
  privateData.home_file = context.isGiven("path") ? undefined : path;
  if (target.entry) return unlessLockedOut(context, target, steps);
  return steps.map((step) => ({ ...step, run: () => file.prepare().then(() => step.run()) }));
}

/** A refresh has no configuration to tell them whether `path` was given. */
function presentPath({ args, privateData }: Context, user: User): string {
  return privateData.home_file === undefined ? (args.path ?? usualPath(user)) : usualPath(user);
}

export const authorizedKeys: ResourceType<typeof FIELDS> = {
  description: "A user's whole `authorized_keys` file. Any key that is not listed goes.",
  fields: FIELDS,
  keys: ["user", "path"],
  managesSameAs: "host_file",
  validate: (config) => requiredUnlessAbsent(config, "keys"),

  footprint(args, namespace) {
    const path = likelyPath(args);
    const full = path && namespace.full(path);
    return {
      claims: [full && namespace.pathClaim(full)],
      needs: [namespace.needsUser(args.user, "its user"), namespace.needsParent(path)],
      keeps: namespace.keepClaimsTo(path),
      excludes: full ? [namespace.textClaim(full), keysClaim(namespace, full)] : [],
    };
  },

  async read(context) {
    const user = await context.machine.accounts.user(context.args.user);
    if (!user) return undefined;
    const path = presentPath(context, user);
    return (await targetAt(context, user, path)).entry && { path };
  },

  async steps(context) {
    if (context.args.ensure === "present") return presentSteps(context);
    const user = await context.machine.accounts.user(context.args.user);
    return user ? removal(context, user, context.isGiven("path") ? context.args.path! : usualPath(user)) : [];
  },

  async undo(context) {
    const user = context.privateData.created ? await context.machine.accounts.user(context.args.user) : undefined;
    return user ? removal(context, user, context.privateData.home_file ?? presentPath(context, user)) : [];
  },
};
