import { fingerprintOf, parsePublicKey } from "../../platform/ssh/known-hosts.ts";
import type { User } from "../accounts.ts";
import { hasLine, lineSteps, onlyLine, type LineFile } from "../files/sync-line.ts";
import { KEYS_PATH, keysClaim, keysFile, likelyPath, usualPath } from "../files/user-keys.ts";
import { accountName, each, ENSURE, matching, publicKey, required } from "../resource/fields.ts";
import { text, texts, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

const checkOption = matching(
  /^[A-Za-z][\w-]*(="(\\"|\\(?!")|[^"\\\p{Cc}])*")?$/u,
  'must hold options of one line each, such as no-pty or from="10.0.0.0/8"',
);

const FIELDS = {
  user: required(text("Whose account the key opens.", accountName)),
  key: required(text("The public key with its comment, as in a `.pub` file.", publicKey)),
  options: texts('As in sshd(8), such as `restrict` or `command="backup"`.', each(checkOption)),
  path: KEYS_PATH,
  ensure: ENSURE,
};

type AuthorizedKey = Arguments<typeof FIELDS>;

function fileOf(context: ResourceContext<AuthorizedKey>, user: User, path: string): LineFile {
  const { blob } = parsePublicKey(context.args.key)!;
  return {
    ...keysFile(context, user, path),
    owns: (line) => !line.startsWith("#") && line.split(/\s+/).includes(blob),
  };
}

function stepsIn(
  context: ResourceContext<AuthorizedKey>,
  user: User,
  path: string,
  line: string | undefined,
): Promise<Step[]> {
  const file = fileOf(context, user, path);
  return lineSteps(context, file, path, onlyLine(file, line));
}

/** Where to look for the key. A home may have moved with its files or without them. */
async function presentPath(context: ResourceContext<AuthorizedKey>, user: User): Promise<string> {
  const [last, usual] = [context.privateData.home_file, usualPath(user)];
  if (last === undefined) return context.args.path ?? usual;
  return last !== usual && (await hasLine(context, fileOf(context, user, usual))) ? usual : last;
}

async function removal(context: ResourceContext<AuthorizedKey>): Promise<Step[]> {
  const user = await context.machine.accounts.user(context.args.user);
  return user ? stepsIn(context, user, await presentPath(context, user), undefined) : [];
}

async function presentSteps(context: ResourceContext<AuthorizedKey>): Promise<Step[]> {
  const { args, machine, privateData } = context;
  const user = await machine.accounts.requireUser(args.user, "user");
  const line = `${args.options?.join(",") ?? ""} ${args.key.trim()}`.trim();
  const path = context.isGiven("path") ? args.path! : usualPath(user);
  const last = privateData.home_file ?? args.path ?? path;
  const remember = (): void => void (privateData.home_file = context.isGiven("path") ? undefined : path);
  const steps = await stepsIn(context, user, path, line);
  if (last === path) {
    remember();
    return steps;
  }
  // A key that came along with the home's files is still cairn's own, so the removal must not record otherwise.
  const aside = { ...context, privateData: structuredClone(privateData) };
  const leaving = privateData.created ? await stepsIn(aside, user, last, undefined) : [];
  const run = async (): Promise<void> => {
    privateData.entries = undefined;
    // Compared anew, since the old home may be a link to the new one.
    for (const step of await stepsIn(context, user, path, line)) await step.run();
    remember();
  };
  return [...leaving, { note: "follows its user's home", part: steps[0]?.part, done: "moved to the new home", run }];
}

export const authorizedKey: ResourceType<typeof FIELDS> = {
  description: "One line of a user's `authorized_keys` file.",
  fields: FIELDS,
  keys: ["user", "key", "path"],

  footprint({ user, key, path }, namespace) {
    const blob = key && parsePublicKey(key)?.blob;
    const likely = likelyPath({ user, path });
    const file = likely && namespace.full(likely);
    return {
      claims: [blob && user && namespace.claim("authorized key", `${fingerprintOf(blob)} of ${user} in ${file}`)],
      needs: [namespace.needsUser(user, "its user"), namespace.needsPath(likely, "its file or folder")],
      keeps: file ? [...namespace.keepClaimsTo(likely), keysClaim(namespace, file)] : [],
    };
  },

  async read(context) {
    const user = await context.machine.accounts.user(context.args.user);
    if (!user) return undefined;
    const path = await presentPath(context, user);
    if (!(await hasLine(context, fileOf(context, user, path)))) return undefined;
    return { path: context.privateData.home_file === undefined ? path : usualPath(user) };
  },

  steps: (context) => (context.args.ensure === "absent" ? removal(context) : presentSteps(context)),

  undo: async (context) => (context.privateData.created ? removal(context) : []),
};
