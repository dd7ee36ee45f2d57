import { basename, join, relative } from "node:path/posix";
import { Failure } from "../../platform/failure.ts";
import { decodeNames } from "../../platform/files/names.ts";
import { pathAndParents } from "../namespace.ts";
import type { System } from "../system/system.ts";

/** Device numbers would not show a bind mount within one file system. */
const MOUNT_TABLE = "/proc/self/mountinfo";

export const unescaped = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_escape, octal: string) => String.fromCharCode(parseInt(octal, 8)));

export interface Mounted {
  readonly source: string;
  readonly type: string;
  /** The options of the mount, and those of its file system. */
  readonly flags: readonly string[];
}

/** What is mounted where. All paths are real ones, with no link on the way. */
export class Mounts {
  /** For each mount point, the device and the path inside it that shows there. */
  readonly #points = new Map<string, Mounted & { device: string; root: string }>();
  readonly #names: ReadonlySet<string>;

  /** Takes the table as proc(5) describes it. Without one, nothing is known to be mounted. */
  constructor(private readonly table: string | undefined) {
    for (const line of table?.split("\n") ?? []) {
      const [own = "", shared = ""] = line.split(" - ");
      const [, , device = "", root = "", point, options] = own.split(" ");
      const [type = "", source = "", more] = shared.split(" ");
      if (point === undefined) continue;
      const flags = `${options},${more}`.split(",");
      this.#points.set(unescaped(point), { device, root: unescaped(root), source: unescaped(source), type, flags });
    }
    this.#names = new Set(Array.from(this.#points.keys(), (point) => basename(point)));
  }

  static async of(system: System): Promise<Mounts> {
    try {
      return new Mounts(decodeNames(await system.read(MOUNT_TABLE)));
    } catch (error) {
      if (await system.stat(MOUNT_TABLE)) throw error;
      return new Mounts(undefined);
    }
  }

  has(path: string): boolean {
    return this.#points.has(path);
  }

  /** The last one, where several lie on top of each other. */
  at(path: string): Mounted | undefined {
    return this.#points.get(path);
  }

  /** Whether any mount point has this last name. It saves finding the real path of all that have another. */
  hasName(name: string): boolean {
    return this.#names.has(name);
  }

  /** Equal for the paths that bind mounts make one. */
  location(path: string): string {
    for (const point of pathAndParents(path)) {
      const mount = this.#points.get(point);
      if (mount) return mount.device + join(mount.root, relative(point, path));
    }
    return path;
  }

  /** For whatever would go into a mount that it does not know of. */
  requireKnown(verb: string, path: string): void {
    if (this.table !== undefined) return;
    throw new Failure(`Cannot ${verb} ${path}`, `Without ${MOUNT_TABLE}, mount points cannot be told. Mount /proc.`);
  }
}
