// Brings the inside of a folder in line with a source, and purges it. No link in either tree is followed.
import { compareStrings } from "../../../addresses/order.ts";
import { Failure } from "../../system/failure.ts";
import { requireUtf8 } from "../../system/names.ts";
import type { Entry } from "../../system/system.ts";
import type { Provenance } from "../harness/memory.ts";
import type { Step, Turn } from "../harness/resource-type.ts";
import { upwards } from "../place.ts";
import { accessSteps, type WantedAccess } from "./access.ts";
import { bodyOfFile } from "./contents.ts";
import { fileSteps, inTheWay, linkSteps, removalSteps, type Target } from "./sync-file.ts";

export interface WantedTree {
  /** Where the folder is. */
  readonly path: string;
  readonly exists: boolean;
  /** Its path as claims name it. */
  readonly full: string;
  readonly source?: string;
  readonly purge: boolean;
  readonly access?: WantedAccess;
  readonly fileMode?: number;
  readonly showsDiff?: boolean;
}

export interface TreeChanges {
  readonly steps: Step[];
  /** Nothing is left afterwards. */
  readonly gone: boolean;
}

/** One name in the tree. `inner` starts with a slash, and is empty for the folder itself. */
interface Node {
  readonly inner: string;
  readonly wanted: Entry | undefined;
  readonly found: Entry | undefined;
  readonly purge: boolean;
}

const STAYS: TreeChanges = { steps: [], gone: false };

export async function treeSteps(turn: Turn, tree: WantedTree): Promise<TreeChanges> {
  const walk = new Walk(turn, tree);
  const changes = await walk.inside("", tree.source !== undefined, tree.exists, tree.purge);
  turn.memory.entries = walk.visited;
  return changes;
}

class Walk {
  /** Records of what is gone from both trees are not carried over. */
  readonly visited: Record<string, Provenance> = {};
  readonly #records: Readonly<Record<string, Provenance>>;
  /** Everything that cairn generated, and the folders on the way to it. */
  readonly #touched: ReadonlySet<string>;

  constructor(
    private readonly turn: Turn,
    private readonly tree: WantedTree,
  ) {
    this.#records = turn.memory.entries ?? {};
    this.#touched = new Set(Object.keys(this.#records).flatMap(upwards));
  }

  async inside(inner: string, inSource: boolean, exists: boolean, purge: boolean): Promise<TreeChanges> {
    const { local, system } = this.turn.machine;
    const [wanted, found] = await Promise.all([
      inSource ? local.list(this.tree.source + inner) : undefined,
      exists ? system.list(below(this.tree.path, inner)) : undefined,
    ]);
    const names = [...new Set([...(wanted?.keys() ?? []), ...(found?.keys() ?? [])])].sort(compareStrings);
    const changes = await Promise.all(
      names.map((name) =>
        this.#visit({ inner: `${inner}/${name}`, wanted: wanted?.get(name), found: found?.get(name), purge }),
      ),
    );
    return { steps: changes.flatMap(({ steps }) => steps), gone: changes.every(({ gone }) => gone) };
  }

  async #visit(node: Node): Promise<TreeChanges> {
    const { inner, wanted, found } = node;
    const isClaimed = this.turn.isManaged(this.turn.machine.place.pathClaim(below(this.tree.full, inner)));
    // Another resource's path is its own. A folder of its still receives what the source has for it.
    if (isClaimed && (wanted?.kind !== "folder" || (found && found.kind !== "folder"))) return STAYS;
    if (!wanted) return this.#drop(node);
    requireUtf8("copy", this.tree.source + inner, wanted.target);
    const clash = found !== undefined && (found.kind === "folder") !== (wanted.kind === "folder");
    const cleared = clash ? await this.#drop({ ...node, purge: node.purge || found.kind !== "folder" }) : undefined;
    if (cleared && !cleared.gone) throw inTheWay(below(this.tree.path, inner), found!, wanted.kind);
    const target = { ...this.#target(node), entry: clash ? undefined : found };
    const steps =
      wanted.kind === "folder"
        ? await this.#copyFolder({ ...node, purge: node.purge && !isClaimed }, target, isClaimed)
        : await this.#copyLeaf(node, target);
    return { steps: [...(cleared?.steps ?? []), ...steps], gone: false };
  }

  #target({ inner, found }: Node): Target {
    const provenance = (this.visited[inner] ??= this.#records[inner] ?? {});
    return { path: below(this.tree.path, inner), entry: found, provenance, name: inner.slice(1), hasParent: true };
  }

  async #copyLeaf({ inner, wanted }: Node, target: Target): Promise<Step[]> {
    const { source, access, fileMode, showsDiff } = this.tree;
    if (wanted!.target !== undefined) return linkSteps(this.turn, target, wanted!.target);
    if (wanted!.kind !== "file") {
      throw new Failure("Cannot copy the source", `${source}${inner} is not a file, a folder or a link.`, "source");
    }
    return fileSteps(this.turn, target, {
      body: await bodyOfFile(this.turn.machine.local, source + inner, wanted!),
      // Write access for others comes from a checkout's umask, not from anyone's intent.
      access: { ...access, mode: fileMode ?? wanted!.mode & 0o755 },
      diff: showsDiff ? "when changed" : undefined,
    });
  }

  async #copyFolder({ inner, wanted, purge }: Node, target: Target, isClaimed: boolean): Promise<Step[]> {
    const { path, entry, provenance } = target;
    const access = { ...this.tree.access, mode: this.tree.access?.mode ?? (wanted!.mode & 0o755) | 0o700 };
    const name = `${target.name}/`;
    const { steps } = await this.inside(inner, true, entry !== undefined, purge);
    if (entry) return isClaimed ? steps : [...accessSteps(this.turn, path, entry, access, name), ...steps];
    const run = async (): Promise<void> => {
      await this.turn.machine.system.makeFolder(path, access);
      provenance.created = true;
    };
    return [{ part: { action: "create", name }, done: "created", run }, ...steps];
  }

  /** What the source does not have goes if cairn generated it, or if it is purged. */
  async #drop(node: Node): Promise<TreeChanges> {
    const { inner, found, purge } = node;
    if (!purge && !this.#touched.has(inner)) return STAYS;
    if (purge) requireUtf8("purge", below(this.tree.path, inner), found!.target);
    const target = this.#target(node);
    const isKept = this.turn.isManaged(this.turn.machine.place.passage(below(this.tree.full, inner)));
    const mayGo = (purge || target.provenance.created === true) && !isKept;
    if (found!.kind !== "folder") return mayGo ? { steps: await removalSteps(this.turn, target), gone: true } : STAYS;
    const { steps, gone } = await this.inside(inner, false, true, purge);
    if (!gone || !mayGo) return { steps, gone: false };
    const run = async (): Promise<void> => {
      await this.turn.machine.system.remove(target.path);
      target.provenance.created = undefined;
    };
    return { steps: [...steps, { part: { action: "delete", name: `${target.name}/` }, done: "removed", run }], gone };
  }
}

const below = (folder: string, inner: string): string => (folder === "/" ? inner || "/" : folder + inner);
