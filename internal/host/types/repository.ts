import { Failure } from "../../platform/failure.ts";
import { bodyOf } from "../files/contents.ts";
import { withParents } from "../files/parents.ts";
import { fileSteps, removalSteps, type Target } from "../files/sync-file.ts";
import { rpmCommand } from "../packages/dnf.ts";
import { indexClaim, indexOf, MANAGER, managerKind } from "../packages/manager.ts";
import { conflict, decode, each, ENSURE, flag, matching, required, requiredUnlessAbsent } from "../resource/fields.ts";
import { text, texts, withDefault, type Arguments, type Check } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

const KEY_BLOCK = /-----BEGIN PGP PUBLIC KEY BLOCK-----[^]*?-----END PGP PUBLIC KEY BLOCK-----/g;

/** Only the blocks count, so that a file with a byte order mark, CRLF or a preface gives the same. */
const keyLines = (key: string): string[] =>
  (key.match(KEY_BLOCK) ?? []).flatMap((block) => block.split("\n").map((line) => line.trim()));

const checkKey: Check<string> = (key) =>
  keyLines(key).length > 0 ? undefined : 'must be a public key as text, which "gpg --export --armor" prints';

const words = (description: string) =>
  texts(description, each(matching(/^[!-~]+$/, "must hold single words, without spaces")));

const FIELDS = {
  name: required(
    text("The name of its file.", matching(/^\w[\w.-]*$/, 'must have only letters, digits, "_", "." and "-"')),
  ),
  url: text(
    "Where it is. Required unless `ensure` is `absent`.",
    matching(
      /^[a-z][a-z0-9+]*:\/[!-~]*$/,
      'must be a URL in ASCII without spaces, such as "https://example.org/debian"',
    ),
  ),
  suites: words('For apt, which requires it: such as `["bookworm"]`, or `["./"]` for a flat repository.'),
  components: words('For apt: such as `["main"]`. A flat repository has none.'),
  architectures: words("For apt. Without it, the machine's."),
  key: text("The public key that it is signed with, as text. Without it, a key that the machine trusts.", checkKey),
  verify: withDefault(true, flag("Set it to false for a repository that is not signed. Nothing is checked then.")),
  manager: MANAGER,
  ensure: ENSURE,
};

type Repository = Arguments<typeof FIELDS>;

const pathsOf = (name: string) => ({
  sources: `/etc/apt/sources.list.d/${name}.sources`,
  repo: `/etc/yum.repos.d/${name}.repo`,
  key: `/etc/pki/rpm-gpg/RPM-GPG-KEY-${name}`,
});

const fileOf = (lines: readonly (string | false | undefined)[]): string =>
  `${["# Managed by cairn. Edits here will be overwritten.", ...lines.filter(Boolean)].join("\n")}\n`;

/** As in sources.list(5). A key inside the source counts for that source alone. */
function aptSource({ url, suites = [], components = [], architectures = [], key, verify }: Repository): string {
  if (suites.length === 0) throw new Failure("Missing argument", "A repository for apt needs suites.");
  if (suites.some((suite) => suite.endsWith("/") === components.length > 0)) {
    const detail = 'Set components, such as ["main"], unless the suite ends in "/", as that of a flat repository does.';
    throw new Failure("Invalid components", detail, "suites");
  }
  return fileOf([
    "Types: deb",
    `URIs: ${url}`,
    `Suites: ${suites.join(" ")}`,
    components.length > 0 && `Components: ${components.join(" ")}`,
    architectures.length > 0 && `Architectures: ${architectures.join(" ")}`,
    !verify && "Trusted: yes",
    key && ["Signed-By:", ...keyLines(key).map((line) => line || ".")].join("\n "),
  ]);
}

function dnfSource(args: Repository): string {
  const { name, url, key, verify } = args;
  const foreign = (["suites", "components", "architectures"] as const).find((field) => args[field] !== undefined);
  if (foreign) throw new Failure(`dnf has no ${foreign}`, "Leave the argument out on this machine.", foreign);
  return fileOf([
    `[${name}]`,
    `name=${name}`,
    `baseurl=${url}`,
    "enabled=1",
    `gpgcheck=${Number(verify)}`,
    key && `gpgkey=file://${pathsOf(name).key}`,
  ]);
}

async function targetOf({ machine, privateData }: ResourceContext, name: string): Promise<Target> {
  return { ...(await machine.locate(name)), history: ((privateData.entries ??= {})[name] ??= {}), name };
}

async function sourcePath({ args, machine }: ResourceContext<Repository>): Promise<string> {
  return pathsOf(args.name)[(args.manager ?? (await managerKind(machine))) === "apt" ? "sources" : "repo"];
}

async function keySteps(context: ResourceContext<Repository>, key: string): Promise<Step[]> {
  const { args, machine } = context;
  const target = await targetOf(context, pathsOf(args.name).key);
  const steps = await fileSteps(context, target, {
    body: bodyOf(Buffer.from(`${keyLines(key).join("\n")}\n`)),
    access: { mode: 0o644 },
    // dnf would import it when it first needs it, but under a root it looks for the file outside.
    validate: (path) =>
      machine.runOrFail("rpm --import", { argv: rpmCommand(machine, "--import", path), output: "log" }),
  });
  return steps.map((step) => ({ ...step, done: `key ${step.done}` }));
}

/** Removes the files that cairn created, apart from those in `kept`. */
async function leftovers(context: ResourceContext, kept: readonly string[]): Promise<Step[]> {
  const made = Object.entries(context.privateData.entries ?? {}).filter(
    ([name, { created }]) => created && !kept.includes(name),
  );
  const targets = await Promise.all(made.map(([name]) => targetOf(context, name)));
  const steps = targets.map(async (target) =>
    withParents(context, target.path, target.history, await removalSteps(context, target)),
  );
  return (await Promise.all(steps)).flat();
}

const outdatingIndex = ({ machine }: ResourceContext, steps: readonly Step[]): Step[] =>
  steps.map((step) => ({ ...step, run: () => step.run().finally(() => (indexOf(machine).refresh = undefined)) }));

async function stepsOf(context: ResourceContext<Repository>): Promise<Step[]> {
  const { args } = context;
  const paths = pathsOf(args.name);
  const path = await sourcePath(context);
  const target = await targetOf(context, path);
  if (args.ensure === "absent")
    return [...(await removalSteps(context, target)), ...(await leftovers(context, [path]))];
  const key = path === paths.repo ? args.key : undefined;
  const body = bodyOf(Buffer.from(path === paths.repo ? dnfSource(args) : aptSource(args)));
  const hasLogin = /^[^/]*\/\/[^/]*@/.test(args.url ?? "");
  const wanted = { body, access: { mode: hasLogin ? 0o600 : 0o644 } };
  return [
    ...(key === undefined ? [] : await keySteps(context, key)),
    ...(await fileSteps(context, target, hasLogin ? wanted : { ...wanted, diff: "when changed" })),
    ...(await leftovers(context, key === undefined ? [path] : [path, paths.key])),
  ];
}

export const repository: ResourceType<typeof FIELDS> = {
  description: "A source of packages for apt or dnf, with its key. Every `host_package` of the machine waits for it.",
  fields: FIELDS,
  keys: ["name"],

  validate(config) {
    const { key, verify } = decode(FIELDS, config);
    return [...requiredUnlessAbsent(config, "url"), ...conflict(verify === false && !!key, "verify = false", "key")];
  },

  footprint({ name }, namespace) {
    if (name === undefined) return { keeps: [indexClaim(namespace)] };
    const { sources, repo, key } = pathsOf(name);
    const files = [sources, repo];
    return {
      claims: files.map((path) => namespace.pathClaim(namespace.full(path))),
      needs: files.map((path) => namespace.needsParent(path)),
      keeps: [indexClaim(namespace), ...[...files, key].flatMap((path) => namespace.keepClaimsTo(path))],
      excludes: files.map((path) => namespace.textClaim(namespace.full(path))),
    };
  },

  read: async (context) => (await context.machine.locate(await sourcePath(context))).entry && {},
  steps: async (context) => outdatingIndex(context, await stepsOf(context)),
  undo: async (context) => outdatingIndex(context, await leftovers(context, [])),
};
