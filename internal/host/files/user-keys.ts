// Where a user's `authorized_keys` file is, for the types that manage one line of it and all of it.
import { dirname, join } from "node:path/posix";
import type { Claim } from "../../providers/capabilities.ts";
import type { User } from "../accounts.ts";
import type { Namespace } from "../namespace.ts";
import { computed, literalPath, text } from "../resource/fields.ts";
import type { ResourceContext } from "../resource/resource-type.ts";
import { makeParents } from "./parents.ts";
import { inTheWay } from "./sync-file.ts";
import type { LineFile } from "./sync-line.ts";

export const KEYS_PATH = computed(
  text("The file. Without it, `.ssh/authorized_keys` in the user's home, wherever that moves.", literalPath),
);

export const usualPath = ({ home }: Pick<User, "home">): string => join(home, ".ssh/authorized_keys");

/** A footprint cannot ask the machine for the user's home. */
export function likelyPath({ user, path }: { readonly user?: string; readonly path?: string }): string | undefined {
  return path ?? (user && usualPath({ home: join(user === "root" ? "/" : "/home", user) }));
}

/** Kept by each single key, and excluded by the whole file. */
export const keysClaim = (namespace: Namespace, full: string): Claim => namespace.claim("keys", `in ${full}`);

export function keysFile(context: ResourceContext, user: User, path: string): Required<Omit<LineFile, "owns">> {
  const { machine } = context;
  const owner = { uid: user.uid, gid: user.gid };
  return {
    async locate() {
      // The user controls this folder, and could point a link at a file that only root may write.
      const [folder, file] = await Promise.all([machine.locate(dirname(path)), machine.locate(path)]);
      if (folder.entry && folder.entry.kind !== "folder") throw inTheWay(folder.path, folder.entry, "folder");
      return file;
    },
    access: { mode: 0o600, ...owner },
    async prepare() {
      if (path !== usualPath(user)) return;
      for (const folder of [user.home, dirname(path)]) {
        const found = await machine.locate(folder, "follow");
        if (found.entry) continue;
        await makeParents(context, found.path, {});
        await machine.system.makeFolder(found.path, { mode: 0o700, ...owner });
      }
    },
  };
}
