// Makes one file or link match its arguments. Every type that writes to the disk does it through here.
import { Failure } from "../../platform/failure.ts";
import { sha256 } from "../../platform/files/digest.ts";
import type { PartChange } from "../../providers/capabilities.ts";
import type { Machine } from "../machine.ts";
import type { History } from "../resource/private-data.ts";
import type { ResourceContext, Step } from "../resource/resource-type.ts";
import { NotReady, type Entry } from "../system/system.ts";
import { accessChanges, accessSteps, accessWarning, type WantedAccess } from "./access.ts";
import { bodyOf, shownText, type Body } from "./contents.ts";
import { isClaimedOtherwise, makeParents, withParents } from "./parents.ts";
import type { Located } from "./path-resolver.ts";
import { reasonToWriteInPlace, renameIntoPlace, writeInPlace } from "./rewrite.ts";

export interface Target extends Located {
  readonly history: History;
  /** Its name in the plan, where no argument shows its changes. */
  readonly name?: string;
  /** Its folder is known to be there by then. */
  readonly hasParent?: boolean;
}

export interface WantedFile {
  /** Without it, an existing file keeps its content and a new one is empty. */
  readonly body?: Body;
  readonly access: WantedAccess;
  /** Neither its digest nor what it replaces is kept, since that may be the same secret. */
  readonly secret?: boolean;
  /** When to show its lines in the plan. */
  readonly diff?: "always" | "when changed";
  /** Checks the new file, given its path, before it takes the old one's place. */
  readonly validate?: (path: string) => Promise<unknown>;
}

export const BACKUP_NOTE = "what cairn did not write will be backed up first";
const NO_BACKUP_NOTE = "what it holds is not backed up, since that may be a secret";

export function inTheWay(path: string, entry: Entry, wanted: Entry["kind"]): NotReady {
  const detail = `${path} is a ${entry.kind}, not a ${wanted}. Move it away, or correct the path.`;
  return new NotReady(`A ${entry.kind} is in the way`, detail, "path");
}

const linkDigest = (target: string): string => sha256(`\0link\0${target}`);

function digestOf({ system }: Machine, path: string, entry: Entry): Promise<string> | string | undefined {
  return entry.kind === "file" ? system.digest(path) : entry.target && linkDigest(entry.target);
}

/** A purge or a folder's source may meet the secret of a `host_file` whose block goes in the same run. */
function holdsSecret(context: ResourceContext, { path, entry, history }: Target): boolean {
  if (entry?.kind !== "file") return false;
  return history.secret === true || context.wasManaged(context.machine.namespace.secretClaim(path));
}

export async function fileSteps(context: ResourceContext, target: Target, wanted: WantedFile): Promise<Step[]> {
  const { path, entry, name } = target;
  const { machine } = context;
  // A link gives way to content, but is not worth losing for an empty file.
  if (entry && entry.kind !== "file" && !(entry.kind === "link" && wanted.body)) throw inTheWay(path, entry, "file");
  const digest = entry && wanted.body && (await digestOf(machine, path, entry));
  if (entry && digest === wanted.body?.digest) return accessSteps(context, path, entry, wanted.access, name);

  const { body = bodyOf(Buffer.alloc(0)), access, validate } = wanted;
  const { system } = machine;
  const { content } = body;
  const old = entry?.kind === "file" ? entry : undefined;
  const [reason, warning] = old
    ? await Promise.all([reasonToWriteInPlace(machine, path, old, access), accessWarning(system, path, old, access)])
    : [];
  const step = replacement(context, target, digest, wanted.secret ? undefined : body.digest, (backUp) => {
    const approve = async (staged: string): Promise<void> => {
      await validate?.(staged);
      await backUp();
    };
    if (old && reason) return writeInPlace(system, { path, entry: old, digest, content, access }, approve);
    const granted = { mode: access.mode ?? old?.mode, uid: access.uid ?? old?.uid, gid: access.gid ?? old?.gid };
    return renameIntoPlace(system, path, async (temporary) => {
      await system.create(temporary, content, granted, old && path);
      await approve(temporary);
    });
  });
  const note = [step.note, reason && `written in place, since ${reason}`, warning].filter(Boolean).join("; ");
  const part = name === undefined ? undefined : await filePart(context, target, name, body, wanted);
  return [{ ...step, note: note || undefined, part }];
}

/** Hard links stay one file, so two of them with different content would undo each other for ever. */
export function checkHardLinks({ linkedFiles }: Machine, { path, entry }: Located, body: Body | undefined): void {
  if (!body || entry?.kind !== "file" || entry.links === 1) return;
  const other = linkedFiles.get(entry.inode);
  if (other && other.path !== path && other.digest !== body.digest) {
    const detail = `${path} and ${other.path} are hard links of one file. Remove one of them, to have it made anew.`;
    throw new Failure("One file is to have two contents", detail, "path");
  }
  linkedFiles.set(entry.inode, { path, digest: body.digest });
}

async function filePart(
  context: ResourceContext,
  at: Target,
  name: string,
  body: Body,
  wanted: WantedFile,
): Promise<PartChange> {
  const { machine } = context;
  const { path, entry, history } = at;
  const shows = wanted.diff === "always" || (wanted.diff === "when changed" && entry !== undefined);
  const after =
    shows && !history.secret && !holdsSecret(context, at)
      ? await shownText(machine.local, body.content, body.size)
      : undefined;
  if (!entry) return { action: "create", name, after };
  if (entry.kind !== "file") return { action: "update", name, after, note: `replaces a ${entry.kind}` };
  const before = after === undefined ? undefined : await shownText(machine.system, { file: path }, entry.size);
  const access = accessChanges(entry, wanted.access);
  if (before !== undefined) return { action: "update", name, before, after, note: access || undefined };
  return { action: "update", name, note: `content, ${entry.size} -> ${body.size} bytes${access && `, ${access}`}` };
}

export async function linkSteps(context: ResourceContext, target: Target, destination: string): Promise<Step[]> {
  const { path, entry, name } = target;
  if (entry?.target === destination) return [];
  if (entry && entry.kind !== "file" && entry.kind !== "link") throw inTheWay(path, entry, "link");
  const digest = entry && (await digestOf(context.machine, path, entry));
  const { system, resolver } = context.machine;
  const make = async (backUp: () => Promise<void>): Promise<void> => {
    await renameIntoPlace(system, path, async (temporary) => {
      await system.makeLink(temporary, destination);
      await backUp();
    });
    resolver.forget();
  };
  const part: PartChange | undefined =
    name === undefined ? undefined : { action: entry ? "update" : "create", name, note: `link to ${destination}` };
  return [{ ...replacement(context, target, digest, linkDigest(destination), make), part }];
}

/** `write` calls `backUp` at the last moment before the old entry is lost. A secret has no `newDigest`. */
function replacement(
  context: ResourceContext,
  target: Target,
  oldDigest: string | undefined,
  newDigest: string | undefined,
  write: (backUp: () => Promise<void>) => Promise<void>,
): Step {
  const { path, entry, history, hasParent } = target;
  const isForeign = entry !== undefined && oldDigest !== history.written;
  const isSecret = holdsSecret(context, target) || (entry?.kind === "file" && newDigest === undefined);
  const run = async (): Promise<void> => {
    if (!entry && !hasParent) await makeParents(context, path, history);
    await write(async () => (isForeign && !isSecret ? context.backups.save(path, entry) : undefined));
    history.written = newDigest;
    history.secret = newDigest === undefined || undefined;
    if (!entry) history.created = true;
  };
  const note = isSecret ? NO_BACKUP_NOTE : isForeign ? BACKUP_NOTE : undefined;
  return { note, done: entry ? "rewritten" : "created", run };
}

/** Whether it holds what cairn last wrote there. */
export async function isAsWritten(machine: Machine, { path, entry, history }: Target): Promise<boolean> {
  if (!entry || history.written === undefined) return false;
  return history.written === (await digestOf(machine, path, entry));
}

/** Removes anything but a folder. */
export async function removalSteps(context: ResourceContext, target: Target): Promise<Step[]> {
  const { path, entry, history, name } = target;
  if (!entry) return [];
  if (entry.kind === "folder") throw inTheWay(path, entry, "file");
  const isOurs = holdsSecret(context, target) || (await isAsWritten(context.machine, target));
  const run = async (): Promise<void> => {
    if (!isOurs) await context.backups.save(path, entry);
    await context.machine.system.remove(path);
    history.created = history.written = history.secret = undefined;
  };
  const part = name === undefined ? undefined : ({ action: "delete", name } as const);
  return [{ note: isOurs ? undefined : BACKUP_NOTE, part, done: "removed", run }];
}

/** Removes a file or link that cairn created, unless a folder has taken its place. */
export async function undoFile(context: ResourceContext, path: string): Promise<Step[]> {
  const { privateData } = context;
  if (!privateData.created) return [];
  const found = await context.machine.locate(path);
  if (found.entry?.kind === "folder") return [];
  const steps = await removalSteps(context, { ...found, history: privateData });
  return unlessTakenOver(context, path, found.path, withParents(context, found.path, privateData, steps));
}

/**
 * Keeps a destroy from what another resource manages under another spelling. Only the apply asks: a plan that asked
 * would be made twice whenever it removes a file.
 */
export function unlessTakenOver(
  context: ResourceContext,
  path: string,
  located: string,
  steps: readonly Step[],
): Step[] {
  const { namespace } = context.machine;
  let isTakenOver: boolean | undefined;
  return steps.map((step) => ({
    ...step,
    get done() {
      return isTakenOver ? "left to the resource that manages it under another path" : step.done;
    },
    async run() {
      isTakenOver ??=
        !context.isManaged(namespace.pathClaim(namespace.full(path))) && (await isClaimedOtherwise(context, located));
      if (!isTakenOver) await step.run();
    },
  }));
}
