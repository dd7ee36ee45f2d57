import { posix } from "node:path";
import { compareStrings } from "../addresses/order.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range, SourceFile } from "../diagnostics/source.ts";
import { evaluate } from "../lang/evaluate.ts";
import type { Scope } from "../lang/scope.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Body, Expression } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { STRING } from "../values/type.ts";
import { checkTree } from "./loading/check-tree.ts";
import { checkConstants } from "./loading/constants.ts";
import { readModule } from "./loading/read-module.ts";
import { StaticScope, type StaticInputs } from "./loading/static-scope.ts";
import type { Config, Module, ModuleCall } from "./module.ts";
import { LOCAL_PATH } from "./tree.ts";
import { checkConstraint, openEnded } from "./version-constraint.ts";

export interface ModuleRequest {
  /** The names of the calls that lead to the module, joined with dots. */
  readonly key: string;
  readonly source: string;
  /** A version constraint. */
  readonly version?: string;
  readonly range: Range;
}

/** Gives the folder of a module that is not a local path, or nothing after reporting why not. */
export type LocateModule = (request: ModuleRequest, diagnostics: Diagnostics) => Promise<string | undefined>;

/** Where the files come from: a folder, or a saved plan. Each method gives nothing after reporting why. */
export interface SourceReader {
  list(directory: string, diagnostics: Diagnostics): readonly string[] | undefined;
  read(path: string, diagnostics: Diagnostics): SourceFile | undefined;
  readonly locate: LocateModule;
  /** In place of `parseFile`, for a caller that keeps the trees. */
  readonly parse?: (file: SourceFile, diagnostics: Diagnostics) => Body;
}

/** The most module calls in one tree, and the deepest that they nest. */
const MOST_CALLS = 20_000;
const DEEPEST = 50;

/** The module in the working folder or in another, and all that it calls. Nothing after an error. */
export async function loadConfig(
  reader: SourceReader,
  inputs: StaticInputs,
  diagnostics: Diagnostics,
  directory = ".",
): Promise<Config | undefined> {
  const errors = diagnostics.errorsSeen;
  const loader = new Loader(reader, inputs, diagnostics);
  const module = loader.module(directory, reader.list(directory, diagnostics) ?? []);
  const root = module && (await loader.tree(module));
  if (root && diagnostics.errorsSeen === errors) checkTree(root, diagnostics);
  if (root && diagnostics.errorsSeen === errors) checkConstants(root, diagnostics);
  return diagnostics.errorsSeen === errors ? root : undefined;
}

class Loader {
  readonly #modules = new Map<string, Module | undefined>();
  #calls = 0;

  constructor(
    private readonly reader: SourceReader,
    private readonly inputs: StaticInputs,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** After a syntax error nothing is decoded, since what follows from it would only mislead. */
  module(directory: string, names: readonly string[]): Module | undefined {
    const { reader, diagnostics } = this;
    const errors = diagnostics.errorsSeen;
    const parse = (name: string): Body[] => {
      const file = reader.read(posix.join(directory, name), diagnostics);
      return file ? [(reader.parse ?? parseFile)(file, diagnostics)] : [];
    };
    const { primary, overrides } = configurationFiles(names);
    const bodies = [primary.flatMap(parse), overrides.flatMap(parse)] as const;
    return diagnostics.errorsSeen === errors ? readModule(directory, ...bodies, diagnostics) : undefined;
  }

  async tree(module: Module, parent?: Config["parent"], source?: Config["source"]): Promise<Config> {
    const children = new Map<string, Config>();
    const path = parent ? [...parent.config.path, parent.call.name] : [];
    const staticScope = new StaticScope(module, parent, this.inputs);
    const config: Config = { path, module, parent, children, source, staticScope };
    for (const call of module.calls.values()) {
      const child = this.#withinLimits(config, call) ? await this.#child(config, call) : undefined;
      if (child) children.set(call.name, child);
    }
    return config;
  }

  #withinLimits({ path }: Config, { range }: ModuleCall): boolean {
    if (++this.#calls <= MOST_CALLS && path.length < DEEPEST) return true;
    if (this.#calls > MOST_CALLS + 1) return false;
    const detail = `A configuration may have up to ${MOST_CALLS} module calls, nested up to ${DEEPEST} deep.`;
    this.diagnostics.error("Too many module calls", detail, range);
    return false;
  }

  async #child(config: Config, call: ModuleCall): Promise<Config | undefined> {
    const { diagnostics } = this;
    const errors = diagnostics.errorsSeen;
    const address = this.#text(call.source, "source", config.staticScope);
    const version = call.version && this.#text(call.version, "version", config.staticScope);
    if (call.version && version !== undefined) checkConstraint(version, call.version.range, diagnostics);
    if (address === undefined || diagnostics.errorsSeen > errors) return undefined;
    const directory = await this.#directory(config, call, address, version);
    const module = directory === undefined ? undefined : this.#moduleIn(directory, call);
    for (let caller: Config | undefined = config; caller; caller = caller.parent?.config) {
      if (caller.module.directory !== directory) continue;
      diagnostics.error(
        "A module calls itself",
        `${address} leads back to a module that is being loaded.`,
        call.source.range,
      );
      return undefined;
    }
    return module && this.tree(module, { config, call }, { address, version });
  }

  async #directory(config: Config, call: ModuleCall, source: string, version?: string): Promise<string | undefined> {
    if (!LOCAL_PATH.test(source)) {
      const key = [...config.path, call.name].join(".");
      return this.reader.locate(
        { key, source, version: version && openEnded(version), range: call.source.range },
        this.diagnostics,
      );
    }
    if (version === undefined) return posix.join(config.module.directory, source.replaceAll("\\", "/"), ".");
    this.diagnostics.error("Invalid version", "Only a module from a registry has a version.", call.version?.range);
    return undefined;
  }

  #moduleIn(directory: string, { source }: ModuleCall): Module | undefined {
    if (!this.#modules.has(directory)) {
      const faults = new Diagnostics();
      const names = this.reader.list(directory, faults);
      for (const { summary, detail } of faults.all) {
        const advice = "A local source starts at the folder of the module that calls it.";
        this.diagnostics.error(summary, `${detail} ${advice}`, source.range);
      }
      this.#modules.set(directory, names && this.module(directory, names));
    }
    return this.#modules.get(directory);
  }

  /** Nothing for a null version. */
  #text(expression: Expression, name: "source" | "version", scope: Scope): string | undefined {
    const { diagnostics } = this;
    const errors = diagnostics.errorsSeen;
    const value = convert(evaluate(expression, scope, diagnostics), STRING);
    if (value.kind === "string" && !value.marks) return value.value;
    if (diagnostics.errorsSeen > errors || expression.kind === "invalid") return undefined;
    if (value.kind === "null" && name === "version") return undefined;
    const detail = `${name} must be a string that is known before the plan, and neither sensitive nor ephemeral.`;
    diagnostics.error(`Invalid module ${name}`, detail, expression.range);
    return undefined;
  }
}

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
