// The blocks that change what state records: `moved`, `removed` and `import`.
import type { AddressPattern } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { Content, type Shape } from "../content.ts";
import type { Import, Moved, Removed } from "../module.ts";
import { readPattern, readProviderReference, traversalOf } from "../static-forms.ts";
import { lifecycleOf, readProvisioners } from "./meta-arguments.ts";

const MOVED: Shape = { name: "a moved block", arguments: ["from", "to"] };
const REMOVED: Shape = {
  name: "a removed block",
  arguments: ["from"],
  blocks: { lifecycle: [], connection: [], provisioner: ["type"] },
};
const IMPORT: Shape = { name: "an import block", arguments: ["to", "id", "identity", "for_each", "provider"] };

function patternAt(content: Content, name: string, diagnostics: Diagnostics): AddressPattern | undefined {
  const expression = content.required(name);
  return expression && readPattern(expression, diagnostics);
}

export function readMoved({ body, headerRange: range }: Block, diagnostics: Diagnostics): Moved[] {
  const content = new Content(body, MOVED, diagnostics);
  const [from, to] = [patternAt(content, "from", diagnostics), patternAt(content, "to", diagnostics)];
  if (!from || !to) return [];
  if (from.resource?.mode === to.resource?.mode && from.resource?.mode !== "ephemeral") return [{ from, to, range }];
  diagnostics.error("Invalid moved addresses", '"from" and "to" must be both resources or both modules.', range);
  return [];
}

export function readRemoved({ body, headerRange: range }: Block, diagnostics: Diagnostics): Removed[] {
  const content = new Content(body, REMOVED, diagnostics);
  const lifecycle = lifecycleOf(
    content,
    { name: "the lifecycle of a removed block", arguments: ["destroy"] },
    diagnostics,
  );
  const destroy = lifecycle.bool("destroy");
  if (destroy === undefined) {
    const detail = "The objects are forgotten and not destroyed. Say so with: lifecycle { destroy = false }";
    diagnostics.warn("Missing lifecycle in the removed block", detail, range);
  }
  const provisioners = readProvisioners(content, diagnostics);
  const from = patternAt(content, "from", diagnostics);
  if (!from) return [];
  const refuse = (detail: string): void => diagnostics.error("Invalid removed block", detail, range);
  if ([...from.module, from.resource].some((part) => part?.key !== undefined)) {
    refuse('"from" names a whole resource or module, without instance keys.');
  }
  if (from.resource && from.resource.mode !== "managed")
    refuse("Only a managed resource needs one: delete this block.");
  if (provisioners.some(({ when }) => when !== "destroy")) refuse("Its provisioners must have: when = destroy");
  if (provisioners.length > 0 && !from.resource) refuse("Provisioners belong to a resource, and this is a module.");
  return [{ from, destroy: destroy ?? false, provisioners, range }];
}

export function readImport({ body, headerRange: range }: Block, diagnostics: Diagnostics): Import[] {
  const content = new Content(body, IMPORT, diagnostics);
  const [written, provider] = [content.required("to"), content.optional("provider")];
  const by = content.optional("identity") ? "identity" : "id";
  const expression = content.required(by);
  if (by === "identity" && content.optional("id")) {
    diagnostics.error("Invalid import block", "Name the object either by id or by identity, and not by both.", range);
  }
  const to = written && readImportTarget(asNative(written, diagnostics));
  if (written && !to) {
    const detail = "Name a managed resource, as in aws_vpc.main or module.site[each.key].aws_vpc.main.";
    diagnostics.error("Invalid import address", detail, written.range);
  }
  if (!to || !expression) return [];
  const forEach = content.optional("for_each");
  return [{ to, by, expression, forEach, provider: provider && readProviderReference(provider, diagnostics), range }];
}

function readImportTarget(expression: Expression): Import["to"] | undefined {
  const traversal = traversalOf(expression);
  if (!traversal) return undefined;
  const parts: { name: string; key?: Expression }[] = [{ name: traversal.root }];
  for (const step of traversal.steps) {
    if (step.kind === "attribute") parts.push({ name: step.name });
    else if (parts.at(-1)!.key) return undefined;
    else parts.at(-1)!.key = step.key;
  }
  const module: typeof parts = [];
  while (parts[0]?.name === "module" && !parts[0].key && parts[1]) module.push(parts.splice(0, 2)[1]!);
  const [type, resource, more] = parts;
  if (!type || type.key || !resource || more) return undefined;
  return { module, mode: "managed", type: type.name, name: resource.name, key: resource.key, range: expression.range };
}
