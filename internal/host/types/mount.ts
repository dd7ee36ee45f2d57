import { Failure } from "../../platform/failure.ts";
import { formatEntry, isBind, kernelOptions, mountPoint, parseEntry, unmetOption } from "../files/fstab.ts";
import type { FstabEntry } from "../files/fstab.ts";
import { Mounts, type Mounted } from "../files/mounts.ts";
import { makeParents, withParents } from "../files/parents.ts";
import { realPath } from "../files/path-resolver.ts";
import { lineSteps, onlyLine, type LineFile } from "../files/sync-line.ts";
import type { Machine } from "../machine.ts";
import { choice, each, matching, notEmpty, oneLine, required, requiredUnlessAbsent, text } from "../resource/fields.ts";
import { texts, timeoutField, whole, withDefault, type Arguments, type Check } from "../resource/fields.ts";
import type { History } from "../resource/private-data.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";
import { unitReloadSteps } from "../services/systemd.ts";

const FSTAB = "/etc/fstab";

const checkLine: Check<string> = (value) => notEmpty(value) ?? oneLine(value);
const checkOption = matching(/^[^\s,]+$/, 'must hold one option in each element, as in ["ro", "noatime"]');

const FIELDS = {
  path: required(
    text("The mount point. It is made if it is missing.", (path) =>
      path.startsWith("/") ? checkLine(path) : 'must start with "/"',
    ),
  ),
  device: text(
    "Such as `/dev/vdb1`, `LABEL=data` or `server:/export`. Required unless `ensure` is `absent`.",
    checkLine,
  ),
  type: text("Such as `ext4`, or `none` for a bind mount. Required unless `ensure` is `absent`.", (type) =>
    type === "swap"
      ? 'must not be "swap", which is not mounted. Use a host_line and a host_exec'
      : matching(/^\w[\w.,-]*$/, 'must be a kind of file system, such as "ext4"')(type),
  ),
  options: withDefault(
    ["defaults"],
    texts("As in mount(8).", (options) => (options.length === 0 ? "must not be empty" : each(checkOption)(options))),
  ),
  dump: withDefault(0, whole("The fifth field of fstab(5).", 0, 9)),
  pass: withDefault(0, whole("Its turn when file systems are checked at boot. With 0 it is not checked.", 0, 9)),
  ensure: withDefault(
    "mounted",
    choice("`mounted`, `unmounted`, which keeps its line, or `absent`.", ["mounted", "unmounted", "absent"]),
  ),
  timeout: timeoutField(300),
};

type Mount = Arguments<typeof FIELDS>;
type Context = ResourceContext<Mount>;

const entryOf = ({ device = "", type = "", path, options, dump, pass }: Mount): FstabEntry => {
  return { device, path: mountPoint(path), type, options, dump, pass };
};

function fstabOf({ args, machine }: Context): LineFile {
  const owns = (line: string): boolean => parseEntry(line)?.path === mountPoint(args.path);
  return { locate: () => machine.locate(FSTAB, "follow"), owns, access: { mode: 0o644 } };
}

interface Current {
  /** Its line in fstab, as it is written and as it reads. */
  readonly line: string | undefined;
  readonly saved: FstabEntry | undefined;
  /** Without links, as the kernel names it. */
  readonly point: string;
  readonly mounted: Mounted | undefined;
}

async function currentOf(context: Context): Promise<Current> {
  const { args, machine } = context;
  const isLive = machine.namespace.root === undefined;
  const [fstab = "", mounts, point] = await Promise.all([
    machine.text(FSTAB),
    isLive ? Mounts.of(machine.system) : undefined,
    isLive
      ? realPath(machine.system, mountPoint(args.path))
      : machine.locate(args.path, "follow").then(({ path }) => path),
  ]);
  mounts?.requireKnown("mount", point);
  const file = fstabOf(context);
  const line = fstab
    .split("\n")
    .findLast((each) => file.owns(each.trim()))
    ?.trim();
  return { line, saved: line === undefined ? undefined : parseEntry(line), point, mounted: mounts?.at(point) };
}

/** A device has many names: a label, a UUID, a link, the file behind a loop device. */
const IS_DEVICE = `findmnt --mountpoint "$1" --source "$0" || { [ -f "$0" ] && losetup --associated "$0" | grep "^$2:"; }`;

async function hasDevice(machine: Machine, entry: FstabEntry, point: string, mounted: Mounted): Promise<boolean> {
  if (isBind(entry)) {
    const source = await realPath(machine.system, machine.namespace.full(entry.device));
    const [from, to] = await Promise.all([machine.system.stat(source), machine.system.stat(point)]);
    return from !== undefined && from.inode === to?.inode;
  }
  // What has no device, such as tmpfs, takes any word for one.
  if (!/[/=:]/.test(entry.device)) return mounted.type === entry.type;
  if (mounted.source === entry.device) return true;
  const argv = ["sh", "-c", IS_DEVICE, entry.device, point, mounted.source];
  return (await machine.run({ argv, output: "log" })).status === 0;
}

const isType = (wanted: string, actual: string): boolean =>
  actual.startsWith("fuse") || wanted.split(",").some((type) => type === "auto" || actual.startsWith(type));

function run({ args, machine }: Context, ...argv: [string, ...string[]]): Promise<string> {
  return machine.runOrFail(argv[0], { argv, output: "log", seconds: args.timeout });
}

const folderHistory = ({ privateData }: Context): History => ((privateData.entries ??= {})["mount point"] ??= {});
/** The mount point is made and removed as the parent of this. */
const inside = (point: string): string => `${point}/.`;

/** With `nofail`, mount succeeds even where it did nothing, and it falls back to read-only by itself. */
async function mount(context: Context, point: string, options: readonly string[]): Promise<void> {
  const { machine, privateData } = context;
  const entry = entryOf(context.args);
  const words = ["--types", entry.type, "--options", options.join(","), "--source", entry.device, "--target", point];
  const output = await run(context, "mount", ...words);
  const mounted = (await Mounts.of(machine.system)).at(point);
  if (!mounted) throw new Failure("Nothing was mounted", "The device may be missing.", "device").withOutput(output);
  if (options[0] !== "remount" && !privateData.adopted) privateData.mounted = true;
  const unmet = unmetOption(entry, mounted.flags);
  if (unmet === undefined) return;
  throw new Failure("An option does not hold", `It is mounted, but not ${unmet}.`, "options").withOutput(output);
}

function unmountStep(context: Context, point: string): Step {
  // umount would make it read-only.
  if (point === "/") throw new Failure("Cannot unmount /", "Name the device that it is on, and keep it mounted.");
  const unmount = async (): Promise<void> => {
    await run(context, "umount", point);
    context.privateData.mounted = undefined;
  };
  return { note: "will be unmounted", done: "unmounted", run: unmount };
}

async function mountSteps(context: Context, { saved, point, mounted }: Current): Promise<Step[]> {
  const { machine } = context;
  const entry = entryOf(context.args);
  const makeFolder = async (): Promise<void> => {
    if (!(await machine.system.stat(point))) await makeParents(context, inside(point), folderHistory(context));
  };
  if (!mounted) {
    const folder = await machine.system.stat(point);
    if (machine.namespace.root !== undefined) return folder ? [] : [{ done: "mount point made", run: makeFolder }];
    const hides = folder?.kind === "folder" && (await machine.system.list(point)).size > 0;
    const note = hides ? "will be mounted, which hides what the folder holds now" : "will be mounted";
    return [{ note, done: "mounted", run: () => makeFolder().then(() => mount(context, point, entry.options)) }];
  }

  if (!(await hasDevice(machine, entry, point, mounted))) {
    const mountInstead = (): Promise<void> =>
      mount(context, point, entry.options).catch(async (error: unknown) => {
        // fstab still says what was there.
        if (saved) await run(context, "mount", "--target", point).catch(() => undefined);
        throw error;
      });
    return [
      { ...unmountStep(context, point), note: "what is mounted there now will be unmounted" },
      { note: "will be mounted", done: "mounted", run: mountInstead },
    ];
  }

  // No mount tries the new type before it is saved. The kernel says `nfs4` for `nfs`, and `fuseblk` for many.
  if (entry.type !== saved?.type && !isBind(entry) && !isType(entry.type, mounted.type)) {
    throw new Failure("The file system is of another type", `It is mounted as ${mounted.type}.`, "type");
  }
  const wanted = kernelOptions(entry);
  const isEdited = saved
    ? kernelOptions(saved).join() !== wanted.join()
    : wanted.some((option) => !mounted.flags.includes(option));
  if (!isEdited && unmetOption(entry, mounted.flags) === undefined) return [];
  const options = ["remount", ...(isBind(entry) ? ["bind"] : []), "rw", ...wanted];
  return [{ note: "will be remounted", done: "remounted", run: () => mount(context, point, options) }];
}

/** A line that says the same in other spacing stays. */
async function fstabSteps(context: Context, { line, saved }: Current, entry: FstabEntry | undefined): Promise<Step[]> {
  const wanted = entry && (saved && formatEntry(saved) === formatEntry(entry) ? line : formatEntry(entry));
  const file = fstabOf(context);
  const steps = await lineSteps(context, file, FSTAB, onlyLine(file, wanted));
  return steps.length === 0 ? [] : [...steps, ...(await unitReloadSteps(context.machine, FSTAB))];
}

export const hostMount: ResourceType<typeof FIELDS> = {
  description: "A mounted file system, and the line in `/etc/fstab` that mounts it at boot.",
  fields: FIELDS,
  keys: ["path"],
  followsLink: true,
  validate: (config) => ["device", "type"].flatMap((name) => requiredUnlessAbsent(config, name)),

  footprint: ({ path, device, ensure }, namespace) => ({
    claims: [path && namespace.mountClaim(namespace.full(path))],
    needs: [
      namespace.needsPath(path && `${path}/..`, "its parent folder"),
      namespace.needsPath(device?.startsWith("/") ? device : undefined, "its device"),
    ],
    keeps: [
      ...namespace.keepClaimsTo(path),
      ...namespace.keepClaimsTo(FSTAB),
      namespace.textClaim(namespace.full(FSTAB)),
    ],
    absent: ensure === "absent" || ensure === "unmounted",
  }),

  async read(context) {
    const { args, machine, isNew } = context;
    const { saved, mounted } = await currentOf(context);
    // After a mount that failed, a destroy still has the mount point to remove.
    const hasOwnFolder = args.ensure !== "absent" && folderHistory(context).parents;
    if (!saved && !mounted && !hasOwnFolder) return undefined;
    if (args.ensure === "absent") return { ensure: mounted ? "mounted" : "unmounted" };
    // Without a line it does not outlive a boot, so a destroy takes away the line that cairn adds.
    if (isNew && !saved) return undefined;
    return { ensure: machine.namespace.root === undefined ? (mounted ? "mounted" : "unmounted") : args.ensure };
  },

  async steps(context) {
    const { args, privateData } = context;
    const current = await currentOf(context);
    if (context.isNew && current.mounted) privateData.adopted = true;
    const running =
      args.ensure === "mounted"
        ? await mountSteps(context, current)
        : current.mounted
          ? [unmountStep(context, current.point)]
          : [];
    // The mount goes first, so that a line which would stop the next boot is never saved.
    return [...running, ...(await fstabSteps(context, current, args.ensure === "absent" ? undefined : entryOf(args)))];
  },

  async undo(context) {
    const { created, mounted } = context.privateData;
    const current = await currentOf(context);
    const history = folderHistory(context);
    const folder = history.parents ? [{ done: "mount point removed if empty", run: async () => {} }] : [];
    return [
      ...(mounted && current.mounted ? [unmountStep(context, current.point)] : []),
      ...(created ? await fstabSteps(context, current, undefined) : []),
      ...withParents(context, inside(current.point), history, folder),
    ];
  },
};
