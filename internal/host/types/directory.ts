import { parseMode } from "../files/access.ts";
import { bodyOfFile, findSource } from "../files/contents.ts";
import { absentSteps, FOLDER, folderSteps, PURGE } from "../files/sync-folder.ts";
import type { TreeSource } from "../files/sync-tree.ts";
import type { Machine } from "../machine.ts";
import { ENSURE, flag, literalPath, modeField, notEmpty, OWNERSHIP, required, text } from "../resource/fields.ts";
import { withDefault } from "../resource/fields.ts";
import type { ResourceType } from "../resource/resource-type.ts";

const FIELDS = {
  path: required(text("Where the folder is. A link to a folder will do.", literalPath)),
  mode: modeField("Octal, also for copied folders. Without it, a new folder gets `0755`, or what a default ACL says."),
  ...OWNERSHIP,
  source: text(
    "A folder to copy recursively, from the machine that cairn runs on. The copies get `owner` and `group`.",
    notEmpty,
  ),
  file_mode: modeField("The mode of copied files. Without it, each has its source's, within `0755`."),
  purge: PURGE,
  show_diff: withDefault(true, flag("Whether the plan shows the changed lines of copied files.")),
  ensure: ENSURE,
};

async function openFolder(machine: Machine, source: string): Promise<TreeSource> {
  const { path } = await findSource(machine, source, "folder");
  const { local } = machine;
  return {
    path,
    list: (inner) => local.list(path + inner),
    body: (inner, entry) => bodyOfFile(local, path + inner, entry),
  };
}

export const directory: ResourceType<typeof FIELDS> = {
  ...FOLDER,
  description: "A folder, and optionally everything in it.",
  fields: FIELDS,

  async steps(context) {
    const { args, machine } = context;
    if (args.ensure === "absent") return absentSteps(context);
    const source = args.source === undefined ? undefined : await openFolder(machine, args.source);
    return folderSteps(context, { source, fileMode: parseMode(args.file_mode), showsDiff: args.show_diff });
  },
};
