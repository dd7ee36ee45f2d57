import { Failure } from "../../platform/failure.ts";
import { bodyOf } from "../files/contents.ts";
import { fileSteps, removalSteps, undoFile } from "../files/sync-file.ts";
import type { Machine } from "../machine.ts";
import { ENSURE, matching, notEmpty, oneLine, required, requiredUnlessAbsent, text } from "../resource/fields.ts";
import type { Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";
import { NotReady } from "../system/system.ts";

const FIELDS = {
  name: required(
    text(
      "Such as `net.ipv4.ip_forward`. A `/` stands for a dot inside one part, as in `net.ipv4.conf.eth0/100.rp_filter`.",
      matching(/^\w+(\.[\w:@-]+(\/[\w:@-]+)*)+$/, 'must be a name with dots, such as "vm.swappiness"'),
    ),
  ),
  value: text(
    "As `sysctl` prints it. Required unless `ensure` is `absent`.",
    (value) => notEmpty(value.trim()) ?? oneLine(value),
  ),
  ensure: ENSURE,
};

type Sysctl = Arguments<typeof FIELDS>;

/** At boot the file with the last name wins, and distributions go up to `99-sysctl.conf`. */
const fileOf = (name: string): string => `/etc/sysctl.d/zz-cairn-${name.replaceAll("/", "+")}.conf`;
const kernelPath = (name: string): string => `/proc/sys/${name.replace(/[./]/g, (mark) => (mark === "." ? "/" : "."))}`;

/** The kernel prints a tab between numbers. */
const plain = (value = ""): string => value.trim().replace(/\s+/g, " ");

/** Nothing if the kernel has no such setting. */
async function runningValue({ system }: Machine, name: string): Promise<string | undefined> {
  const path = kernelPath(name);
  try {
    return plain((await system.read(path)).toString());
  } catch (error) {
    if ((await system.stat(path))?.kind === "file") throw error;
    return undefined;
  }
}

/** coreutils' printf says why a write failed, where a shell's own only says that it did. */
const write = (machine: Machine, name: string, value: string) =>
  machine.run({
    argv: ["sh", "-c", 'exec printf "%s\\n" "$cairn_value" >"$0"', kernelPath(name)],
    environment: { cairn_value: value, LC_ALL: "C" },
    output: "log",
  });

function setStep({ args: { name, value = "" }, machine, privateData }: ResourceContext<Sysctl>, before: string): Step {
  const run = async (): Promise<void> => {
    const { status, output } = await write(machine, name, value.trim());
    const after = await runningValue(machine, name);
    if (status === 0 && after === plain(value)) return void (privateData.previous ??= before);
    if (after !== before) await write(machine, name, before);
    if (status !== 0)
      throw new Failure("The kernel refuses the value", "It stays as it was.", "value").withOutput(output);
    const detail = "Each plan would show a change, so the old value was put back. Write it as the kernel does.";
    throw new Failure("The kernel shows another value than it was given", detail, "value").withOutput(after ?? "");
  };
  return { note: "will be set in the running kernel", done: "set", run };
}

export const sysctl: ResourceType<typeof FIELDS> = {
  description: "A setting of the kernel: its running value, and a file in `/etc/sysctl.d` that sets it at boot.",
  fields: FIELDS,
  keys: ["name"],
  validate: (config) => requiredUnlessAbsent(config, "value"),

  footprint({ name }, namespace) {
    if (name === undefined) return {};
    const [path, full] = [fileOf(name), namespace.full(fileOf(name))];
    return {
      claims: [namespace.pathClaim(full)],
      needs: [namespace.needsParent(path)],
      keeps: namespace.keepClaimsTo(path),
      excludes: [namespace.textClaim(full)],
    };
  },

  async read({ args, machine, isNew }) {
    const isLive = machine.namespace.root === undefined && args.ensure !== "absent";
    const [{ entry }, running] = await Promise.all([
      machine.locate(fileOf(args.name)),
      isLive ? runningValue(machine, args.name) : undefined,
    ]);
    // Without its file, a setting that state has is still in the kernel, for a destroy to put back.
    if (!entry && (isNew || !isLive)) return undefined;
    return { value: running === plain(args.value) ? undefined : running };
  },

  async steps(context) {
    const { args, machine, privateData, isNew } = context;
    const name = fileOf(args.name);
    const isLive = machine.namespace.root === undefined && args.ensure !== "absent";
    const [located, running] = await Promise.all([
      machine.locate(name),
      isLive ? runningValue(machine, args.name) : undefined,
    ]);
    const target = { ...located, history: privateData, name };
    if (args.ensure === "absent") return removalSteps(context, target);
    if (isLive && running === undefined) {
      const detail = `There is no ${kernelPath(args.name)}. Correct the name, or load the module that brings it first.`;
      context.postpone(new NotReady("The kernel has no such setting", detail, "name"));
    }
    // Even a value that is right already, or the first drift would pass for the earlier one.
    if (isNew) privateData.previous = running;
    const body = bodyOf(Buffer.from(`# Managed by cairn.\n${args.name} = ${args.value?.trim()}\n`));
    const saving = await fileSteps(context, target, { body, access: {}, diff: "when changed" });
    if (running === undefined || running === plain(args.value)) return saving;
    // No argument shows the old value of a new resource.
    const part = isNew
      ? ({ action: "update", name: args.name, before: running, after: args.value } as const)
      : undefined;
    // The kernel goes first, so that a value which it refuses is never saved.
    return [{ ...setStep(context, running), part }, ...saving];
  },

  async undo(context) {
    const { args, machine, privateData } = context;
    const { previous, created } = privateData;
    const removal = await undoFile(context, fileOf(args.name));
    if (!created || previous === undefined) return removal;
    if ([previous, undefined].includes(await runningValue(machine, args.name))) return removal;
    const restore = {
      note: "the kernel will get back its earlier value",
      done: "set back",
      // Some settings go only one way, and that must not hold up a destroy for good.
      async run(): Promise<void> {
        if ((await write(machine, args.name, previous)).status !== 0) restore.done = "still set until the next boot";
      },
    };
    return [restore, ...removal];
  },
};
