// Makes the inside of a folder match a source, and purges it. No link in either tree is followed, and a purge
// stops at mount points.
import { compareStrings } from "../../addresses/order.ts";
import { Failure } from "../../platform/failure.ts";
import { requireUtf8 } from "../../platform/files/names.ts";
import { pathAndParents } from "../namespace.ts";
import type { History } from "../resource/private-data.ts";
import type { ResourceContext, Step } from "../resource/resource-type.ts";
import { NotReady, type Entry } from "../system/system.ts";
import { accessSteps, type WantedAccess } from "./access.ts";
import type { Body } from "./contents.ts";
import { Mounts } from "./mounts.ts";
import { realPath, type ManagedPaths } from "./path-resolver.ts";
import { checkHardLinks, fileSteps, inTheWay, isAsWritten, linkSteps, removalSteps, type Target } from "./sync-file.ts";

export type SourceEntry = Pick<Entry, "kind" | "mode" | "size" | "target">;

/** A folder or an archive, where cairn runs. */
export interface TreeSource {
  readonly path: string;
  list(inner: string): Promise<ReadonlyMap<string, SourceEntry>>;
  body(inner: string, file: SourceEntry): Promise<Body>;
}

export interface WantedTree {
  /** Where the folder is. */
  readonly path: string;
  readonly exists: boolean;
  /** Its path as claims name it. */
  readonly full: string;
  readonly source?: TreeSource;
  /**
   * The source is one release of many, and may land among other people's things. Their folders keep their modes, and
   * their links stay. A file that an earlier release had goes, even if it was there before cairn.
   */
  readonly isRelease?: boolean;
  readonly purge: boolean;
  readonly access?: WantedAccess;
  readonly fileMode?: number;
  readonly showsDiff?: boolean;
}

export interface TreeChanges {
  readonly steps: Step[];
  /** Nothing is left afterwards. */
  readonly gone: boolean;
  /** A mount point that stays. */
  readonly mount?: string;
}

/** One name in the tree. `inner` starts with a slash, and is empty for the folder itself. */
interface Node {
  readonly inner: string;
  readonly wanted: SourceEntry | undefined;
  readonly found: Entry | undefined;
  readonly purge: boolean;
}

type SourceNode = Pick<Node, "inner" | "purge"> & { readonly wanted: SourceEntry };

const UNCHANGED: TreeChanges = { steps: [], gone: false };

export function mountInTheWay(path: string, mount: string, argument: string): NotReady {
  const detail = `Something is mounted at ${mount}, so ${path} cannot be removed. Unmount it first.`;
  return new NotReady("A mount point is in the way", detail, argument);
}

export async function treeSteps(context: ResourceContext, tree: WantedTree): Promise<TreeChanges> {
  const sync = new TreeSync(context, tree);
  const changes = await sync.inside({ inner: "", purge: tree.purge }, tree.source !== undefined, tree.exists);
  context.privateData.entries = sync.visited;
  return changes;
}

class TreeSync {
  /** Records of what is gone from both trees are not carried over. */
  readonly visited: Record<string, History> = {};
  readonly #records: Readonly<Record<string, History>>;
  /** Everything that cairn generated, and the folders on the way to it. */
  readonly #touched: ReadonlySet<string>;
  // A tree that already matches needs none of these.
  #realPath: Promise<string> | undefined;
  #mounts: Promise<Mounts> | undefined;
  #managed: Promise<ManagedPaths> | undefined;

  constructor(
    private readonly context: ResourceContext,
    private readonly tree: WantedTree,
  ) {
    this.#records = context.privateData.entries ?? {};
    this.#touched = new Set(Object.keys(this.#records).flatMap(pathAndParents));
  }

  async inside(
    { inner, purge }: Pick<Node, "inner" | "purge">,
    inSource: boolean,
    exists: boolean,
  ): Promise<TreeChanges> {
    const { system } = this.context.machine;
    const [wanted, found] = await Promise.all([
      inSource ? this.tree.source?.list(inner) : undefined,
      exists ? system.list(below(this.tree.path, inner)) : undefined,
    ]);
    const names = [...new Set([...(wanted?.keys() ?? []), ...(found?.keys() ?? [])])].sort(compareStrings);
    const changes = await Promise.all(
      names.map((name) =>
        this.#visit({ inner: `${inner}/${name}`, wanted: wanted?.get(name), found: found?.get(name), purge }, exists),
      ),
    );
    return {
      steps: changes.flatMap(({ steps }) => steps),
      gone: changes.every(({ gone }) => gone),
      mount: changes.find(({ mount }) => mount !== undefined)?.mount,
    };
  }

  /** Other spellings take longer to find, so they are looked for only where something would change. */
  async #visit(node: Node, hasParent: boolean): Promise<TreeChanges> {
    const isClaimed = this.context.isManaged(
      this.context.machine.namespace.pathClaim(below(this.tree.full, node.inner)),
    );
    const changes = await this.#sync(node, isClaimed);
    if (isClaimed || !hasParent || changes.steps.length === 0) return changes;
    return (await this.#isManaged(node, "isClaimed")) ? this.#sync(node, true) : changes;
  }

  async #sync(node: Node, isClaimed: boolean): Promise<TreeChanges> {
    const { inner, wanted, found } = node;
    // Another resource's path is its own. A folder of its still receives what the source has for it.
    if (isClaimed && (wanted?.kind !== "folder" || (found && found.kind !== "folder"))) return UNCHANGED;
    if (!wanted) return found ? this.#drop(node, found) : UNCHANGED;
    requireUtf8("copy", `${this.tree.source?.path}${inner}`, wanted.target);
    const clash = found && (found.kind === "folder") !== (wanted.kind === "folder") ? found : undefined;
    const purge = node.purge || (clash?.kind !== "folder" && !this.tree.isRelease);
    const cleared = clash && (await this.#drop({ ...node, purge }, clash));
    const target = { ...this.#target(node), entry: clash ? undefined : found };
    if (cleared?.mount !== undefined) throw mountInTheWay(target.path, cleared.mount, "source");
    if (clash && !cleared?.gone) throw inTheWay(target.path, clash, wanted.kind);
    const steps =
      wanted.kind === "folder"
        ? await this.#copyFolder({ inner, wanted, purge: node.purge && !isClaimed }, target, isClaimed)
        : await this.#copyLeaf(inner, wanted, target);
    return { steps: [...(cleared?.steps ?? []), ...steps], gone: false };
  }

  async #real(inner: string): Promise<string> {
    return below(await (this.#realPath ??= realPath(this.context.machine.system, this.tree.path)), inner);
  }

  async #isManaged({ inner }: Node, query: keyof ManagedPaths): Promise<boolean> {
    const managed = (this.#managed ??= this.context.machine.resolver.managed(this.context.managed()));
    const [paths, real] = await Promise.all([managed, this.#real(inner)]);
    return paths[query](real);
  }

  /** The nearest mount point inside the tree that a name is at or under. */
  async #mountAround({ inner }: Node): Promise<string | undefined> {
    const table = (this.#mounts ??= Mounts.of(this.context.machine.system));
    const [mounts, root] = await Promise.all([table, this.#real("")]);
    if (this.tree.purge) mounts.requireKnown("purge", this.tree.path);
    return pathAndParents(inner).find((above) => above !== "/" && mounts.has(below(root, above)));
  }

  #target({ inner, found }: Node): Target {
    const history = (this.visited[inner] ??= this.#records[inner] ?? {});
    return { path: below(this.tree.path, inner), entry: found, history, name: inner.slice(1), hasParent: true };
  }

  async #copyLeaf(inner: string, wanted: SourceEntry, target: Target): Promise<Step[]> {
    const { source, access, fileMode, showsDiff } = this.tree;
    if (wanted.target !== undefined) return linkSteps(this.context, target, wanted.target);
    if (wanted.kind !== "file" || !source) {
      throw new Failure(
        "Cannot copy the source",
        `${source?.path}${inner} is not a file, a folder or a link.`,
        "source",
      );
    }
    const body = await source.body(inner, wanted);
    checkHardLinks(this.context.machine, target, body);
    const steps = await fileSteps(this.context, target, {
      body,
      // Write access for others comes from a checkout's umask, not from anyone's intent.
      access: { ...access, mode: fileMode ?? wanted.mode & 0o755 },
      diff: showsDiff ? "when changed" : undefined,
    });
    if (steps.length > 0) this.#refuseEdited(inner);
    else if (this.tree.isRelease) target.history.written = body.digest;
    return steps;
  }

  #refuseEdited(inner: string): void {
    const full = below(this.tree.full, inner);
    if (!this.context.isManaged(this.context.machine.namespace.textClaim(full))) return;
    const detail = `The source has all of ${full}, and a host_line or host_block a part. Each would undo the other. A host_file can take its place.`;
    throw new Failure("Two resources manage one thing", detail, "source");
  }

  async #copyFolder({ inner, wanted, purge }: SourceNode, target: Target, isClaimed: boolean): Promise<Step[]> {
    const { path, entry, history } = target;
    const given = this.tree.access?.mode;
    // A source says nothing of setgid or sticky folders, so the machine's own bits stay.
    const copied = (wanted.mode & 0o755) | 0o700 | ((entry?.mode ?? 0) & 0o7000);
    const mode = given ?? (entry && this.tree.isRelease && !history.created ? entry.mode : copied);
    const access = { ...this.tree.access, mode };
    const name = `${target.name}/`;
    const { steps } = await this.inside({ inner, purge }, true, entry !== undefined);
    if (entry) return isClaimed ? steps : [...(await accessSteps(this.context, path, entry, access, name)), ...steps];
    const run = async (): Promise<void> => {
      await this.context.machine.system.makeFolder(path, access, given === undefined);
      history.created = true;
    };
    return [{ part: { action: "create", name }, done: "created", run }, ...steps];
  }

  /** What the source does not have goes if cairn generated it, or if it is purged. */
  async #drop(node: Node, found: Entry): Promise<TreeChanges> {
    const { inner } = node;
    const { machine } = this.context;
    if (!node.purge && !this.#touched.has(inner)) return UNCHANGED;
    const around = await this.#mountAround(node);
    const mount = around && below(this.tree.path, around);
    const purge = node.purge && mount === undefined;
    if (!purge && !this.#touched.has(inner)) return { ...UNCHANGED, mount };
    if (purge) requireUtf8("purge", below(this.tree.path, inner), found.target);
    const target = this.#target(node);
    const mayGo = async (isOldRelease: boolean): Promise<boolean> =>
      (purge || target.history.created === true || (this.tree.isRelease === true && isOldRelease)) &&
      around !== inner &&
      !this.context.isManaged(machine.namespace.keepClaim(below(this.tree.full, inner))) &&
      !(await this.#isManaged(node, "isKept"));
    if (found.kind !== "folder") {
      // What has been mounted since may have a file of its own under a generated one's name.
      const isOurs = await isAsWritten(machine, target);
      const goes = (await mayGo(isOurs)) && (mount === undefined || isOurs);
      return goes ? { steps: await removalSteps(this.context, target), gone: true } : { ...UNCHANGED, mount };
    }
    const { steps, gone, mount: inside } = await this.inside({ inner, purge }, false, true);
    if (!gone || !(await mayGo(steps.length > 0))) return { steps, gone: false, mount: mount ?? inside };
    const run = async (): Promise<void> => {
      await this.context.machine.system.remove(target.path);
      target.history.created = undefined;
    };
    return { steps: [...steps, { part: { action: "delete", name: `${target.name}/` }, done: "removed", run }], gone };
  }
}

const below = (folder: string, inner: string): string => (folder === "/" ? inner || "/" : folder + inner);
