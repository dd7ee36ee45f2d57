// `cairn.hcl`, which says what cannot be discovered.
import { posix } from "node:path";
import { formatKey } from "../addresses/resource.ts";
import { Content, nameOf, type Shape } from "../config/content.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine, sourceText, type SourceFile } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { expand, type Each } from "../evaluator/expansion.ts";
import { evaluate } from "../lang/evaluate.ts";
import type { FunctionContext } from "../lang/functions/context.ts";
import { referencesIn } from "../lang/references.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import { ValueWriter } from "../plan/plan-file-values.ts";
import { locationOf } from "../plan/plan.ts";
import type { StackVariables } from "../plan/stack-variables.ts";
import type { Link, StackDefinition } from "../plan/stacks.ts";
import { homeFolder, type RunEnvironment } from "../platform/environment.ts";
import { folderFiles } from "../stack/files.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Block, Expression, Reference, Step } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { stringifyJson } from "../values/encodings/json-text.ts";
import { valueToJson } from "../values/encodings/json.ts";
import { groupBy } from "../values/maps.ts";
import { deepMarks } from "../values/marks.ts";
import { formatType, listOf, STRING, type Type } from "../values/type.ts";
import { childrenOf, isMapping, objectValue, type Value } from "../values/value.ts";

export const DECLARATIONS_FILE = "cairn.hcl";

const FILE: Shape = { name: DECLARATIONS_FILE, blocks: { stack: ["name"] } };
const STACK: Shape = {
  name: "a stack block",
  arguments: ["for_each", "directory", "var_files", "variables", "backend_config", "workspace", "depends_on", "queue"],
};

export interface Declared {
  readonly definition: StackDefinition;
  readonly block: Block;
  /** What its arguments are evaluated in. */
  readonly scope: Scope;
  readonly links: readonly Link[];
  /** It has `depends_on`, even an empty one. */
  readonly saysDependencies: boolean;
}

export interface Declarations {
  readonly stacks: readonly Declared[];
  /** Those that a block names. */
  readonly directories: ReadonlySet<string>;
}

/** One stack of a block. */
interface Instance {
  readonly block: Block;
  readonly label: string;
  readonly name: string;
  readonly content: Content;
  readonly each: Value | undefined;
}

/** Nothing after an error. */
export function readDeclarations(top: RunEnvironment, diagnostics: Diagnostics): Declarations | undefined {
  const files = folderFiles(top.directory);
  const names = files.list(".", diagnostics);
  if (!names) return undefined;
  if (!names.includes(DECLARATIONS_FILE)) {
    const misspelt = names.find((name) => name.toLowerCase() === DECLARATIONS_FILE);
    if (misspelt) return diagnostics.error(`Cannot use ${misspelt}`, `Rename it to ${DECLARATIONS_FILE}.`);
    return { stacks: [], directories: new Set() };
  }
  const file = files.read(DECLARATIONS_FILE, diagnostics);
  return file && declarationsIn(file, top, diagnostics);
}

export function declarationsIn(
  file: SourceFile,
  top: RunEnvironment,
  diagnostics: Diagnostics,
): Declarations | undefined {
  const errors = diagnostics.errorsSeen;
  const body = parseFile(file, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;

  const { blocks } = new Content(body, FILE, diagnostics);
  const instances = new Map<string, Instance[]>();
  const directories = new Set<string>();
  for (const [label, [block, second]] of groupBy(blocks, (each) => nameOf(each, diagnostics))) {
    if (second)
      diagnostics.error(`Duplicate stack "${label}"`, `It is at ${fileAndLine(block.range)} too.`, second.range);
    const content = new Content(block.body, STACK, diagnostics);
    const expression = content.arguments.get("for_each")?.expression;
    const expanded = expand(expression && { kind: "for_each", expression }, scopeOf(top), false, diagnostics);
    const all = Array.isArray(expanded) ? expanded : [];
    instances.set(
      label,
      all.map((each) => ({ block, label, name: label + formatKey(each.key), content, each: eachValue(each) })),
    );
    // A block that has no instance at present still keeps its folder from being discovered.
    const directory = content.arguments.get("directory")?.expression;
    if (all.length === 0 && (!directory || referencesIn(directory).length === 0))
      directories.add(directoryOf({ block, label, name: label, content, each: undefined }, top, diagnostics));
  }
  const stacks = [...instances.values()].flat().map((instance) => declare(instance, instances, top, diagnostics));
  const inFolder = groupBy(stacks, ({ definition }) => definition.directory);
  const placed = stacks.map((stack) =>
    inFolder.get(stack.definition.directory)?.length === 1
      ? stack
      : { ...stack, definition: { ...stack.definition, sharesFolder: true } },
  );
  if (diagnostics.errorsSeen > errors) return undefined;
  return { stacks: placed, directories: new Set([...directories, ...inFolder.keys()]) };
}

function eachValue({ eachKey: key, eachValue: value }: Each): Value | undefined {
  return key && value && objectValue(Object.entries({ key, value }));
}

export function scopeOf(
  top: RunEnvironment & Pick<FunctionContext, "leftBehind">,
  each?: Value,
  outputs?: (reference: Reference, own: Scope) => Value,
): Scope {
  const outer: Scope = {
    functions: { directory: top.directory, home: homeFolder(top), applying: false, leftBehind: top.leftBehind },
    resolve(reference, diagnostics) {
      if (reference.root === "stack" && outputs) return { value: outputs(reference, scope), steps: 0 };
      const detail =
        "An expression here may use each.key and each.value under for_each. Only variables and depends_on may name a stack.";
      return diagnostics.error(`Invalid reference to "${reference.root}"`, detail, reference.range);
    },
  };
  const scope = each ? withVariable(outer, "each", each) : outer;
  return scope;
}

/** Nothing where it is not set. */
function argument(
  { content, each }: Instance,
  name: string,
  type: Type,
  top: RunEnvironment,
  diagnostics: Diagnostics,
): Value | undefined {
  const expression = content.arguments.get(name)?.expression;
  const errors = diagnostics.errorsSeen;
  const value = expression && convert(evaluate(expression, scopeOf(top, each), diagnostics), type);
  if (!value || value.kind === "null" || diagnostics.errorsSeen > errors) return undefined;
  if (value.kind !== "problem" && value.kind !== "unknown" && !deepMarks(value)) return value;
  const detail = `${name} takes a ${formatType(type)} that is known before the plan, and is not sensitive.`;
  return diagnostics.error(`Invalid ${name}`, detail, expression?.range);
}

export const textOf = (value: Value | undefined): string | undefined =>
  value?.kind === "string" ? value.value : undefined;

function directoryOf(instance: Instance, top: RunEnvironment, diagnostics: Diagnostics): string {
  const given = textOf(argument(instance, "directory", STRING, top, diagnostics)) ?? instance.label;
  if (posix.isAbsolute(given))
    diagnostics.error("Invalid directory", `Write it from the folder of ${DECLARATIONS_FILE}.`, instance.block.range);
  return posix.join(given.replaceAll("\\", "/"), ".");
}

function declare(
  instance: Instance,
  all: ReadonlyMap<string, readonly Instance[]>,
  top: RunEnvironment,
  diagnostics: Diagnostics,
): Declared {
  const { block, name, content, each } = instance;
  const read = (key: string, type: Type): Value | undefined => argument(instance, key, type, top, diagnostics);
  const [variables, dependsOn] = ["variables", "depends_on"].map((key) => content.arguments.get(key)?.expression);
  const varFiles = read("var_files", listOf(STRING));
  const definition: StackDefinition = {
    name,
    directory: directoryOf(instance, top, diagnostics),
    sharesFolder: each !== undefined,
    workspace: textOf(read("workspace", STRING)),
    varFiles: varFiles && Array.from(childrenOf(varFiles)).flatMap((file) => textOf(file) ?? []),
    variables: variables && keep(variables, each),
    backendConfig: backendConfigOf(instance, top, diagnostics),
    queue: textOf(read("queue", STRING)),
  };
  const scope = scopeOf(top, each);
  const linksIn = (reference: Reference): Link[] => linksOf(reference, scope, all, diagnostics);
  const links = [
    ...stackReferences(variables).flatMap(linksIn),
    ...dependencies(dependsOn, diagnostics)
      .flatMap(linksIn)
      .map((link) => ({ ...link, outputs: [], whole: true })),
  ];
  return { definition, block, scope, links, saysDependencies: dependsOn !== undefined };
}

function backendConfigOf(instance: Instance, top: RunEnvironment, diagnostics: Diagnostics): string[] | undefined {
  const value = argument(instance, "backend_config", { kind: "dynamic" }, top, diagnostics);
  if (!value) return undefined;
  const { range } = instance.content.arguments.get("backend_config") ?? instance.block;
  if (!isMapping(value)) return diagnostics.error("Invalid backend_config", "It takes an object of arguments.", range);
  return [...value.entries].flatMap(([name, item]) => {
    if (item.kind === "null") return [];
    return `${name}=${textOf(item) ?? stringifyJson(valueToJson(item)).replace(/([$%])\{/g, "$1$1{")}`;
  });
}

export const stackReferences = (expression: Expression | undefined): Reference[] =>
  expression ? referencesIn(expression).filter(({ root }) => root === "stack") : [];

function dependencies(expression: Expression | undefined, diagnostics: Diagnostics): Reference[] {
  const items = expression?.kind === "tuple" ? expression.items : expression ? [undefined] : [];
  return items.flatMap((item) => {
    if (item?.kind === "reference" && item.root === "stack") return item;
    const detail = "It takes a list of stacks, as in [stack.network, stack.app[each.key]].";
    return diagnostics.error("Invalid depends_on", detail, (item ?? expression)?.range) ?? [];
  });
}

/** Nothing for a key that cannot be told by itself, such as one from a `for`. */
export function nameInStep(step: Step | undefined, scope: Scope): string | undefined {
  if (step?.kind !== "index") return step?.name;
  const value = convert(evaluate(step.key, scope, new Diagnostics()), STRING);
  return value.kind === "string" ? value.value : undefined;
}

function linksOf(
  { steps, range }: Reference,
  scope: Scope,
  all: ReadonlyMap<string, readonly Instance[]>,
  diagnostics: Diagnostics,
): Link[] {
  const [label, ...rest] = steps.map((step) => nameInStep(step, scope));
  const instances = all.get(label ?? "");
  if (label === undefined || !instances) {
    const detail = `Only a stack that has a block in ${DECLARATIONS_FILE} can be named here.${didYouMean(label ?? "", all.keys())}`;
    return diagnostics.error("Reference to an undeclared stack", detail, range) ?? [];
  }
  const key = instances[0]?.each ? rest.shift() : undefined;
  const named = key === undefined ? instances : instances.filter(({ name }) => name === label + formatKey(key));
  if (key !== undefined && named.length === 0)
    diagnostics.error("Reference to an undeclared stack", `There is no stack ${label + formatKey(key)}.`, range);
  const [field, output] = rest;
  const outputs = field === "outputs" && output !== undefined ? [output] : undefined;
  return named.map(({ name }) => ({ stack: name, outputs, location: locationOf(range) }));
}

function keep({ range }: Expression, each: Value | undefined): StackVariables {
  const writer = new ValueWriter();
  const { line } = locationOf(range);
  return { text: sourceText(range), line, each: each && { value: writer.value(each), types: writer.types } };
}
