import { formatResourceName, type AddressPattern, type BlockAddress } from "../addresses/resource.ts";
import type { Config, Removed } from "./module.ts";
import { configAt } from "./tree.ts";

type Removal = Removed & { readonly config: Config };

/** The `removed` block that names a resource or a module around it, with the module that it is in. The narrowest wins. */
export function removalOf(root: Config, block: BlockAddress): Removal | undefined {
  const found: Removal[] = [];
  for (let depth = 0; depth <= block.module.length; depth++) {
    const config = configAt(root, block.module.slice(0, depth));
    if (!config) break;
    for (const removed of config.module.removed) {
      if (covers(removed.from, block, depth)) found.push({ ...removed, config });
    }
  }
  return found.sort((a, b) => narrowness(b) - narrowness(a))[0];
}

/** `depth` is that of the module where the pattern is written. */
function covers({ module, resource }: AddressPattern, block: BlockAddress, depth: number): boolean {
  if (!module.every(({ name }, at) => block.module[depth + at] === name)) return false;
  if (!resource) return true;
  return depth + module.length === block.module.length && formatResourceName(resource) === formatResourceName(block);
}

const narrowness = ({ config, from }: Removal): number =>
  config.path.length + from.module.length + (from.resource ? 1 : 0);
