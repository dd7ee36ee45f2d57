import PQueue from "p-queue";
import { Failure } from "../../platform/failure.ts";
import { groupBy } from "../../values/maps.ts";
import { openArchive } from "../files/archive-source.ts";
import { absentSteps, FOLDER, folderSteps, PURGE } from "../files/sync-folder.ts";
import { ENSURE, literalPath, modeField, notEmpty, OWNERSHIP, required } from "../resource/fields.ts";
import { requiredUnlessAbsent, text, whole, withDefault, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

const FIELDS = {
  path: required(text("The folder to unpack it in. It is created if it is missing.", literalPath)),
  source: text(
    "A tar, tar.gz or zip file on the machine that cairn runs on. Required unless `ensure` is `absent`.",
    notEmpty,
  ),
  strip_components: withDefault(0, whole("How many leading folders to take off each name, as in `tar`.", 0, 100)),
  mode: modeField("Octal, for the folder and the unpacked folders. Without it, each has the archive's, within `0755`."),
  ...OWNERSHIP,
  purge: PURGE,
  ensure: ENSURE,
};

/** Over SSH, each file costs round trips. */
const FILES_AT_ONCE = 8;

const isNewFile = ({ part }: Step): boolean =>
  [part ?? []].flat().some(({ action, name }) => action === "create" && !name.endsWith("/"));

/** New files need only their folders, so they come last and side by side. */
async function runAll(steps: readonly Step[], signal: AbortSignal): Promise<void> {
  const run = async (step: Step): Promise<void> => {
    if (signal.aborted) throw new Failure("Interrupted", "The run was stopped before this was finished.");
    await step.run();
  };
  for (const step of steps) if (!isNewFile(step)) await run(step);
  const queue = new PQueue({ concurrency: FILES_AT_ONCE });
  try {
    await queue.addAll(steps.filter(isNewFile).map((step) => () => run(step)));
  } finally {
    queue.clear();
    await queue.onIdle();
  }
}

async function presentSteps(context: ResourceContext<Arguments<typeof FIELDS>>): Promise<Step[]> {
  const { args, machine } = context;
  const source = await openArchive(machine, args.source!, args.strip_components);
  const steps = await folderSteps(context, { source, isRelease: true });
  if (steps.length === 0) return [];
  const counts = Array.from(
    groupBy(steps, ({ done }) => done),
    ([done, { length }]) => `${length} ${done}`,
  );
  return [
    {
      note: [...new Set(steps.flatMap(({ note }) => note ?? []))].join("; ") || undefined,
      part: steps.flatMap(({ part }) => part ?? []),
      done: `unpacked: ${counts.join(", ")}`,
      run: () => source.unpacked(machine, () => runAll(steps, machine.signal)),
    },
  ];
}

export const archive: ResourceType<typeof FIELDS> = {
  ...FOLDER,
  description: "A folder with the contents of an archive.",
  fields: FIELDS,
  managesSameAs: "host_directory",
  validate: (config) => requiredUnlessAbsent(config, "source"),
  steps: (context) => (context.args.ensure === "absent" ? absentSteps(context) : presentSteps(context)),
};
