import { join } from "node:path/posix";
import { explainNotFound, NOT_FOUND } from "../commands.ts";
import type { Machine } from "../machine.ts";
import { NotReady } from "../system/system.ts";
import { ifInstalled, NotInstalled, statusOf, type ServiceManager } from "./manager.ts";

export const INIT_FOLDER = "/etc/init.d";

/** In the LSB, 1 and 2 mean dead with a file left behind, and 3 stopped. Anything higher says nothing. */
const LAST_STOPPED_STATUS = 3;

export function initScript(
  machine: Machine,
  name: string,
  folders: readonly string[],
  seconds: number,
): ServiceManager {
  async function script(): Promise<string> {
    const candidates = await Promise.all(folders.map((folder) => machine.locate(join(folder, name), "follow")));
    const found = candidates.find(({ entry }) => entry?.kind === "file");
    if (!found?.entry) {
      const detail = `There is no init script at ${candidates.map(({ path }) => path).join(" or ")}. Correct the name, or add the host_file or host_package that puts it there.`;
      throw new NotInstalled(detail);
    }
    if ((found.entry.mode & 0o111) === 0) {
      throw new NotReady("The init script is not executable", `Give ${found.path} a mode such as "0755".`);
    }
    // Scripts that are links to one program tell by their own name which service is meant.
    return machine.namespace.root === undefined
      ? machine.namespace.full(join(folders[candidates.indexOf(found)]!, name))
      : found.path;
  }

  async function hasStartLink(level: number): Promise<boolean> {
    const { path, entry } = await machine.locate(`/etc/rc${level}.d`, "follow");
    const links = entry?.kind === "folder" ? [...(await machine.system.list(path)).keys()] : [];
    return links.some((link) => /^S\d\d/.test(link) && link.slice(3) === name);
  }

  return {
    async status() {
      const path = await script();
      const { status, output } = await machine.run({ argv: [path, "status"], output: "log", seconds });
      if (status <= LAST_STOPPED_STATUS) return statusOf(status === 0);
      if (status === NOT_FOUND) await explainNotFound(machine, path);
      const detail = `"${path} status" exited with ${status}, where 0 means running and 3 stopped.`;
      throw new NotReady("The status of the service is unknown", detail).withOutput(output);
    },

    async control(verb) {
      await machine.runOrFail(`The init script's ${verb}`, { argv: [await script(), verb], output: "log", seconds });
    },

    isEnabled: async () => (await Promise.all([2, 3, 4, 5].map(hasStartLink))).includes(true),

    async setEnabled(enabled) {
      const environment = { DPKG_ROOT: machine.namespace.root ?? "" };
      // "disable" reads the script's header. Without a script, the links can only be removed.
      for (const verb of enabled ? ["defaults", "enable"] : [(await ifInstalled(script())) ? "disable" : "remove"]) {
        await machine.runOrFail("update-rc.d", {
          argv: ["update-rc.d", name, verb],
          environment,
          output: "log",
          seconds,
        });
      }
    },
  };
}
