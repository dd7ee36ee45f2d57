import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { argumentsOf, Content, nameOf, type Shape } from "../content.ts";
import type { ModuleCall } from "../module.ts";
import { readProviderReference } from "../static-forms.ts";
import { lifecycleOf, ownBody, readRelationships, readRepetition, RELATIONSHIP_WORDS } from "./meta-arguments.ts";

const SHAPE: Shape = {
  name: "a module block",
  arguments: ["source", "version", "count", "for_each", "depends_on", "providers"],
  blocks: { lifecycle: [], _: [] },
  open: true,
};

const LIFECYCLE: Shape = { name: "the lifecycle of a module", arguments: ["enabled", ...RELATIONSHIP_WORDS] };

export function readModuleCall(block: Block, order: number, diagnostics: Diagnostics): ModuleCall {
  const content = new Content(block.body, SHAPE, diagnostics);
  const lifecycle = lifecycleOf(content, LIFECYCLE, diagnostics);
  const range = block.headerRange;
  const providers = content.optional("providers");
  const inputs = argumentsOf(ownBody(content), "a module block", diagnostics);
  return {
    name: nameOf(block, diagnostics),
    range,
    source: content.required("source") ?? { kind: "invalid", range },
    version: content.optional("version"),
    order,
    repetition: readRepetition(content, lifecycle, diagnostics),
    inputs: new Map(inputs.map((input) => [input.name, input])),
    providers: providers && readPassedProviders(providers, diagnostics),
    ...readRelationships(content, lifecycle, diagnostics),
  };
}

export function readPassedProviders(map: Expression, diagnostics: Diagnostics): ModuleCall["providers"] {
  if (map.kind !== "object") {
    diagnostics.error("Invalid providers", "Write it in braces, as in: providers = { aws = aws.east }", map.range);
    return undefined;
  }
  return map.items.flatMap(({ key, value }) => {
    const inChild =
      key.kind === "literal" && key.value.kind === "string" && !key.value.value.includes(".")
        ? { localName: key.value.value, range: key.range }
        : readProviderReference(key, diagnostics);
    const inParent = readProviderReference(value, diagnostics);
    return inChild && inParent ? [{ inChild, inParent }] : [];
  });
}
