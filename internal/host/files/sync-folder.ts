// Makes a folder match its arguments, for the types whose contents come from another folder or from an archive.
import { Failure } from "../../platform/failure.ts";
import type { Machine } from "../machine.ts";
import { pathAndParents } from "../namespace.ts";
import { flag, withDefault, type Field } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";
import { NotReady } from "../system/system.ts";
import { accessSteps, foundAccess, wantedAccess, type AccessArguments } from "./access.ts";
import { Mounts } from "./mounts.ts";
import { makeParents, withParents } from "./parents.ts";
import { realPath } from "./path-resolver.ts";
import { inTheWay, unlessTakenOver } from "./sync-file.ts";
import { mountInTheWay, treeSteps, type TreeChanges, type WantedTree } from "./sync-tree.ts";

export const PURGE = withDefault(
  false,
  flag("Remove whatever is in it that neither `source` nor another resource accounts for. It stops at mount points."),
);

interface Folder extends AccessArguments {
  readonly path: string;
  readonly purge: boolean;
}

type FolderFields = { readonly [Name in keyof Folder]-?: Field<Folder[Name]> };

/** Whether a folder is or holds another path, however links spell them. Never where they may be on two machines. */
async function holds({ system, local }: Machine, folder: string, other: string): Promise<boolean> {
  if (system !== local) return false;
  const [outer, inner] = await Promise.all([realPath(local, folder), realPath(local, other)]);
  return pathAndParents(inner).includes(outer);
}

/** Some folders hold the means to undo a purge, and a slip in a path should not cost those. */
async function checkPurge({ machine }: ResourceContext, path: string, source: string | undefined): Promise<void> {
  const vital =
    (path === "/" && "the whole system") ||
    ((await holds(machine, path, machine.local.folder)) && "the working folder") ||
    ((await holds(machine, path, machine.backupFolder)) && "the backups") ||
    (source !== undefined && (await holds(machine, path, source)) && "its own source");
  if (vital) throw new Failure("Refusing to purge", `${path} holds ${vital}. Purge a folder inside it.`, "purge");
}

export async function folderSteps(
  context: ResourceContext<Folder>,
  contents: Pick<WantedTree, "source" | "fileMode" | "showsDiff" | "isRelease">,
): Promise<Step[]> {
  const { args, machine, privateData } = context;
  const { path, entry } = await machine.locate(args.path, "follow");
  if (entry && entry.kind !== "folder") throw inTheWay(path, entry, "folder");
  const source = contents.source?.path;
  if (source !== undefined && (await holds(machine, source, path))) {
    throw new Failure("The folder is inside its source", `Copying ${source} to ${path} would never end.`, "source");
  }
  if (args.purge) await checkPurge(context, path, source);

  const access = await wantedAccess(context);
  const create = async (): Promise<void> => {
    await makeParents(context, path, privateData);
    await machine.system.makeFolder(path, access);
    privateData.created = true;
  };
  const own = entry ? await accessSteps(context, path, entry, access) : [{ done: "created", run: create }];
  if (source === undefined && !args.purge && Object.keys(privateData.entries ?? {}).length === 0) return own;
  const { steps } = await treeSteps(context, {
    path,
    exists: entry !== undefined,
    full: machine.namespace.full(args.path),
    purge: args.purge,
    access,
    ...contents,
  });
  return [...own, ...steps];
}

/** Takes out what cairn generated. If the folder is to go, so does whatever is purged, and then the folder. */
async function emptying(context: ResourceContext<Folder>, path: string, folderGoes: boolean): Promise<TreeChanges> {
  const { args, machine, privateData } = context;
  const { system, namespace } = machine;
  const [mounts, real] = await Promise.all([Mounts.of(system), realPath(system, path)]);
  // A volume that has taken the folder's place cannot go, and so is not emptied either.
  if (folderGoes && mounts.has(real)) return { ...(await emptying(context, path, false)), mount: path };
  const purge = args.purge && folderGoes;
  if (purge) await checkPurge(context, path, undefined);
  const { steps, gone, mount } = await treeSteps(context, {
    path,
    exists: true,
    full: namespace.full(args.path),
    purge,
  });
  if (!gone || !folderGoes) return { steps, gone: false, mount };
  const run = async (): Promise<void> => {
    await system.remove(path);
    privateData.created = undefined;
  };
  return { steps: [...steps, { done: "removed", run }], gone };
}

export async function absentSteps(context: ResourceContext<Folder>): Promise<Step[]> {
  const { path, entry } = await context.machine.locate(context.args.path);
  if (!entry) return [];
  if (entry.kind !== "folder") throw inTheWay(path, entry, "folder");
  const { steps, gone, mount } = await emptying(context, path, true);
  if (gone) return steps;
  if (mount !== undefined) throw mountInTheWay(path, mount, "ensure");
  const detail = context.args.purge
    ? `Other resources manage what is in ${path}. Remove them, or make them absent too.`
    : `${path} holds files that it did not generate. Set purge = true to back them up and remove them.`;
  throw new NotReady("The folder is not empty", detail, "ensure");
}

export const FOLDER: Pick<ResourceType<FolderFields>, "keys" | "followsLink" | "footprint" | "read" | "undo"> = {
  keys: ["path"],
  followsLink: true,

  footprint: ({ path, owner, group }, namespace) => ({
    claims: [path && namespace.pathClaim(namespace.full(path))],
    needs: [namespace.needsParent(path), namespace.needsUser(owner, "its owner"), namespace.needsGroup(group)],
    keeps: path === undefined ? [] : [...namespace.keepClaimsTo(path), namespace.contentsClaim(namespace.full(path))],
  }),

  async read(context) {
    const { entry } = await context.machine.locate(context.args.path, "follow");
    return entry?.kind === "folder" ? foundAccess(context, entry) : undefined;
  },

  async undo(context) {
    const { args, machine, privateData } = context;
    if (!privateData.created && !privateData.entries) return [];
    const { path, entry } = await machine.locate(args.path, "follow");
    if (entry?.kind !== "folder") return [];
    // A link that has taken the folder's place leads to something that cairn never made.
    const isOurs = privateData.created === true && (await machine.locate(args.path)).entry?.kind === "folder";
    const { steps, gone } = await emptying(context, path, isOurs);
    return unlessTakenOver(context, args.path, path, gone ? withParents(context, path, privateData, steps) : steps);
  },
};
