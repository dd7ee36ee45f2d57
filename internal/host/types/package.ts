import { Failure } from "../../platform/failure.ts";
import { sourceBody } from "../files/contents.ts";
import { apt } from "../packages/apt.ts";
import { dnf } from "../packages/dnf.ts";
import { indexClaim, MANAGER, managerKind } from "../packages/manager.ts";
import { currentOf, despiteHold, forecast, holdStep, installStep, outdated, recording } from "../packages/steps.ts";
import { recordStep, refuseHeld, removalStep, undoSteps, type Current, type Packages } from "../packages/steps.ts";
import { atMostOne, choice, conflict, decode, each, exactlyOne, flag, isGiven, matching } from "../resource/fields.ts";
import { notEmpty, text, textSet, whole, withDefault, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

// apt takes a name or version that ends in "-" for an order to remove the package.
const checkName = matching(/^[A-Za-z0-9][\w+.-]*[\w+](:[a-z0-9]+)?$|^R$/, 'must be a package name, such as "nginx"');
const checkVersion = matching(/^\d([\w.+~^:-]*[\w.+~])?$/, 'must be an exact version, such as "1.22.1-9"');

const FIELDS = {
  name: text("The package's name.", checkName),
  names: textSet("Several packages instead, which are installed in one transaction.", each(checkName)),
  version: text("An exact version of `name`. Without it, any will do.", checkVersion),
  source: text(
    "A package file to install, from the machine that cairn runs on. What it depends on must be installed.",
    notEmpty,
  ),
  ensure: withDefault("present", choice("`present`, `latest` or `absent`.", ["present", "latest", "absent"])),
  hold: flag("Whether the system's own upgrades pass it over. Without it, that stays as it is."),
  manager: MANAGER,
  timeout: withDefault(
    3600,
    whole("Seconds to wait for the package manager's lock, and then for each of its commands.", 1, 604_800),
  ),
};

type Package = Arguments<typeof FIELDS>;

const namesIn = ({ name, names = [] }: Partial<Package>): readonly string[] => (name === undefined ? names : [name]);

async function open(context: ResourceContext<Package>): Promise<Packages & { current: Current[] }> {
  const { args, machine, privateData } = context;
  // State from before `names` says only whether cairn installed the one package.
  if (privateData.created) privateData.installed = [...namesIn(context.before ?? args)];
  privateData.created = undefined;
  const caller = { machine, seconds: args.timeout, report: (line: string) => context.report("packages", line) };
  const packages = { context, manager: { apt, dnf }[args.manager ?? (await managerKind(machine))](caller) };
  const current = await Promise.all(namesIn(args).map((name) => currentOf(packages, { name, version: args.version })));
  return { ...packages, current };
}

const isInstalled = ({ installed, version }: Current): boolean =>
  installed !== undefined && installed.isWhole && (version === undefined || installed.versions.includes(version));
const isHeld = ({ installed }: Current): boolean => installed?.isHeld ?? false;

/** The packages that it has installed or held, whatever its arguments say now. */
const touched = ({ privateData: { installed = [], held = [] } }: ResourceContext): string[] => [
  ...new Set([...installed, ...held]),
];

const isClaimed = (context: ResourceContext, name: string): boolean =>
  context.isManaged(context.machine.namespace.claim("package", name));

async function fileStep(
  { args, machine, privateData }: ResourceContext<Package>,
  packages: Packages,
  current: Current,
  source: string,
): Promise<Step | undefined> {
  const { manager } = packages;
  const { content, digest } = await sourceBody(machine, source);
  const versionInFile = async (): Promise<string> => {
    const name = current.name.split(":")[0];
    const held =
      privateData.package?.digest === digest ? { name, ...privateData.package } : await manager.describeFile(content);
    if (held.name !== name || held.version !== (args.version ?? held.version)) {
      throw new Failure("The source is another package", `${source} holds ${held.name} ${held.version}.`, "source");
    }
    privateData.package = { digest, version: held.version };
    return held.version;
  };
  if (current.installed?.isWhole && current.installed.versions.includes(await versionInFile())) return undefined;
  const run = async (): Promise<void> => {
    await versionInFile();
    await recording(packages, [current], () => manager.installFile(content));
  };
  return { note: "will be installed", done: "installed", run };
}

/** The step that installs or upgrades, and the packages that it changes. */
async function installation(
  context: ResourceContext<Package>,
  packages: Packages,
  current: readonly Current[],
  leaving: readonly string[],
): Promise<{ step?: Step; changing: readonly Current[] }> {
  const { source, ensure } = context.args;
  if (source !== undefined && current[0]) {
    const step = await fileStep(context, packages, current[0], source);
    return { step, changing: step ? current : [] };
  }
  const missing = current.filter((each) => !isInstalled(each));
  if (ensure === "latest" && current.length > missing.length) {
    const expected = await forecast(packages, current);
    const changing = [...new Set([...missing, ...outdated(packages, current, expected)])];
    return { step: changing.length > 0 ? installStep(packages, changing, expected, leaving) : undefined, changing };
  }
  if (missing.length === 0) return { changing: [] };
  const expected = context.approved ? undefined : await forecast(packages, missing);
  return { step: installStep(packages, missing, expected, leaving), changing: missing };
}

async function presenceSteps(
  context: ResourceContext<Package>,
  packages: Packages,
  current: readonly Current[],
  leaving: readonly string[],
): Promise<Step[]> {
  const { hold } = context.args;
  const { step, changing } = await installation(context, packages, current, leaving);
  if (hold === undefined) refuseHeld(changing);
  const unrecorded = current.filter((each) => each.isUnrecorded && !changing.includes(each));
  const wrongHold = current.filter((each) => isHeld(each) !== (hold ?? isHeld(each)));
  return [
    unrecorded.length > 0 && recordStep(packages, unrecorded),
    hold === false && wrongHold.length > 0 && holdStep(packages, wrongHold, false),
    step && despiteHold(packages, hold ? changing.filter(isHeld) : [], step),
    hold === true && wrongHold.length > 0 && holdStep(packages, wrongHold, true),
  ].filter((each) => each !== false && each !== undefined);
}

function absenceSteps({ args, privateData }: ResourceContext<Package>, packages: Packages, all: Current[]): Step[] {
  const present = all.filter(({ installed }) => installed);
  const held = present.filter(isHeld);
  if (args.hold === undefined) refuseHeld(held.filter(({ name }) => !privateData.held?.includes(name)));
  return [
    ...(held.length > 0 ? [holdStep(packages, held, false)] : []),
    ...(present.length > 0 ? [removalStep(packages, present)] : []),
  ];
}

export const hostPackage: ResourceType<typeof FIELDS> = {
  description: "One package or several, through apt or dnf.",
  fields: FIELDS,
  keys: ["name", "names"],
  updatesKeys: (before, after) => isGiven(before, "names") || isGiven(after, "names"),

  validate(config) {
    const { ensure, hold, version, source } = decode(FIELDS, config);
    return [
      ...exactlyOne(config, ["name", "names"]),
      ...atMostOne(config, ["names", "version"]),
      ...atMostOne(config, ["names", "source"]),
      ...conflict(ensure === "latest" && version !== undefined, 'ensure = "latest"', "version"),
      ...conflict(ensure === "latest" && source !== undefined, 'ensure = "latest"', "source"),
      ...conflict(hold === true && (ensure === "latest" || ensure === "absent"), `ensure = "${ensure}"`, "hold"),
    ];
  },

  footprint: (args, namespace) => ({
    claims: namesIn(args).map((name) => namespace.claim("package", name)),
    needs: args.ensure === "absent" ? [] : [{ keepersOf: indexClaim(namespace), anyOf: [], reason: "a repository" }],
  }),

  async foundFootprint(context) {
    const { current } = await open(context);
    const claimOf = (name: string): string => context.machine.namespace.claim("package", name);
    const dependencies = new Set(current.flatMap(({ installed }) => installed?.dependencies ?? []));
    return {
      claims: touched(context).map(claimOf),
      needs: Array.from(dependencies, (name) => ({ anyOf: [claimOf(name)], reason: "a package that it depends on" })),
    };
  },

  async read(context) {
    const { args, isNew } = context;
    const { current } = await open(context);
    const present = current.filter(({ installed }) => installed);
    const [first] = present;
    if (args.ensure === "absent") return first && {};
    if (!first) return current.length === 0 && !isNew ? {} : undefined;
    // Only what someone else installed, and all of it, is there to adopt.
    if (isNew && current.some(({ installed, isUnrecorded }) => !installed || isUnrecorded)) return undefined;
    return {
      names: present.map(({ name }) => name),
      version: args.version && first.installed?.versions.includes(args.version) ? undefined : first.installed?.version,
      hold: args.hold ? present.every(isHeld) : present.some(isHeld),
    };
  },

  async steps(context) {
    const { current, ...packages } = await open(context);
    const dropped = touched(context).filter((name) => !namesIn(context.args).includes(name));
    const { steps, removed } = await undoSteps(packages, dropped, (name) => isClaimed(context, name));
    if (context.args.ensure === "absent") return [...steps, ...absenceSteps(context, packages, current)];
    return [...steps, ...(await presenceSteps(context, packages, current, removed))];
  },

  async undo(context) {
    const packages = await open(context);
    const isTakenOver = (name: string): boolean => !context.approved?.isReplacement && isClaimed(context, name);
    return (await undoSteps(packages, touched(context), isTakenOver)).steps;
  },
};
