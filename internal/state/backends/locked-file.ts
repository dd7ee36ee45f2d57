import { closeSync, constants, existsSync, fchmodSync, fstatSync, fsyncSync, ftruncateSync, linkSync } from "node:fs";
import { openSync, renameSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode, OWNER_ONLY, replaceOpen, syncFolder } from "../../platform/files/durable.ts";

type TryLock = (descriptor: number) => boolean;

/** A state file under the operating system's lock, which OpenTofu takes too and which dies with the process. */
export class LockedFile {
  private constructor(
    private readonly path: string,
    private descriptor: number,
    /** It was made, empty, only to have something to lock. */
    public placeholder: boolean,
    private readonly tryLock: TryLock,
  ) {}

  /** Nothing if another process has the lock. */
  static async take(path: string): Promise<LockedFile | undefined> {
    const { tryLock } = await import("fs-native-extensions");
    for (;;) {
      const placeholder = !existsSync(path);
      const descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT, OWNER_ONLY);
      const locked = tryLock(descriptor);
      const file = new LockedFile(path, descriptor, placeholder && fstatSync(descriptor).size === 0, tryLock);
      // Between opening and locking, the holder may have removed or replaced the file.
      if (locked && file.isInPlace()) return file;
      closeSync(descriptor);
      if (!locked) return undefined;
    }
  }

  isInPlace(): boolean {
    const [held, named] = [fstatSync(this.descriptor), statSync(this.path, { throwIfNoEntry: false })];
    return held.ino === named?.ino && held.dev === named.dev;
  }

  /**
   * The path names a whole, locked snapshot at every moment. A rename alone would do that, but an OpenTofu that waits
   * for the lock has the old file open, and would go on to read and write a file without a name. So a stand-in takes
   * the path only while the original is rewritten out of sight.
   */
  replace(text: string): void {
    const [aside, bytes] = [`${this.path}.rewrite`, Buffer.from(text)];
    const linked = this.#link(aside);
    try {
      const original = this.descriptor;
      this.descriptor = replaceOpen(this.path, bytes, this.tryLock);
      this.placeholder = false;
      if (linked && this.#bringBack(original, aside, bytes)) {
        retire(this.descriptor);
        this.descriptor = original;
        syncFolder(dirname(this.path));
      } else retire(original);
    } finally {
      rmSync(aside, { force: true });
    }
  }

  release(): void {
    try {
      if (this.placeholder && this.isInPlace() && fstatSync(this.descriptor).size === 0) rmSync(this.path);
    } finally {
      closeSync(this.descriptor);
    }
  }

  #link(aside: string): boolean {
    rmSync(aside, { force: true });
    try {
      linkSync(this.path, aside);
      return true;
    } catch (error) {
      if (hasCode(error, "EPERM", "ENOTSUP", "ENOSYS", "EMLINK")) return false;
      throw error;
    }
  }

  /** The stand-in is a good snapshot, so it simply stays if this fails, as it may on a disk that is nearly full. */
  #bringBack(original: number, aside: string, bytes: Buffer): boolean {
    try {
      fchmodSync(original, OWNER_ONLY);
      for (let at = 0; at < bytes.length;) at += writeSync(original, bytes, at, bytes.length - at, at);
      ftruncateSync(original, bytes.length);
      fsyncSync(original);
      renameSync(aside, this.path);
      return true;
    } catch {
      return false;
    }
  }
}

/** Whoever still has a nameless file open must fail to read it, and not take it for the state. */
function retire(descriptor: number): void {
  try {
    if (fstatSync(descriptor).nlink === 0) ftruncateSync(descriptor, 1);
  } finally {
    closeSync(descriptor);
  }
}
