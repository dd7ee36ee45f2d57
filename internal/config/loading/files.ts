import { compareStrings } from "../../addresses/order.ts";

const CONFIGURATION = /\.(tf|tofu)(\.json)?$/;
/** Hidden files, and what editors leave behind. */
const IGNORED = /^\.|~$|^#.*#$/;
const OVERRIDE = /(^|_)override\.(tf|tofu)(\.json)?$/;

/** Which of a folder's files make up its module, in byte order. `main.tofu` takes the place of `main.tf`. */
export function configurationFiles(names: readonly string[]): { primary: string[]; overrides: string[] } {
  const present = new Set(names);
  const shadowed = (name: string): boolean =>
    /\.tf(\.json)?$/.test(name) && present.has(name.replace(/\.tf(?=(\.json)?$)/, ".tofu"));
  const used = names
    .filter((name) => CONFIGURATION.test(name) && !IGNORED.test(name) && !shadowed(name))
    .sort(compareStrings);
  return {
    primary: used.filter((name) => !OVERRIDE.test(name)),
    overrides: used.filter((name) => OVERRIDE.test(name)),
  };
}
