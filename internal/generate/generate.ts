// Writes the resource blocks that import blocks lack.
import { quote } from "../addresses/quote.ts";
import { blockId, formatResourceName, type BlockId } from "../addresses/resource.ts";
import { providerKey } from "../config/blocks/provider.ts";
import type { Config, Import } from "../config/module.ts";
import { configAt } from "../config/tree.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { printable } from "../diagnostics/safe-text.ts";
import { SourceFile, sourceText } from "../diagnostics/source.ts";
import type { PlanRequest } from "../planner/pass.ts";
import { findChanges } from "../planner/plan.ts";
import { formatFile } from "../syntax/format/format.ts";
import { withMarks } from "../values/marks.ts";
import { formatType } from "../values/type.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { isWritten, type Entry } from "./entries.ts";
import { References, type Known } from "./references.ts";
import { findBlock, type Found } from "./search.ts";
import { bodyText, braced } from "./text.ts";

/** The first import block for each resource that is not declared. Reports those that cannot get one. */
export function importsWithoutBlock(root: Config, diagnostics: Diagnostics): Map<BlockId, Import> {
  const found = new Map<BlockId, Import>();
  for (const block of root.module.imports) {
    const { to, range } = block;
    const [name, path] = [formatResourceName(to), to.module.map((call) => call.name)];
    if (configAt(root, path)?.module.resources.has(name)) continue;
    const id = blockId({ ...to, module: path });
    const advice =
      "To see what it needs, first generate the block for one object at an address of the root module with no key.";
    if (path.length > 0) {
      const detail = `Write the resource block for ${name} in that module. ${advice}`;
      diagnostics.error("Cannot generate a block inside a module", detail, range);
    } else if (to.key) {
      const detail = `Write the resource block for ${name}, with its count or for_each. ${advice}`;
      diagnostics.error("Cannot generate a block with several instances", detail, range);
    } else if (!found.has(id)) found.set(id, block);
  }
  return found;
}

/** A resource block with no more than the import block's provider before `lines`. */
export function resourceText({ to, provider }: Import, lines = ""): string {
  const key = provider?.key ? `[${sourceText(provider.key.range)}]` : "";
  const first = provider ? `provider = ${providerKey(provider.localName, provider.alias)}${key}\n` : "";
  return `resource ${quote(to.type)} ${quote(to.name)} ${braced([first, lines].filter(Boolean).join("\n"))}\n`;
}

export interface Generated {
  readonly text: string;
  /** The variables that it declares, with the secrets that they stand for. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Sentences on what the user has yet to do or to know. */
  readonly notes: readonly string[];
}

type Block = Known & Found & { readonly source: Import };

/** The request's configuration has an empty block for each of the imports. Nothing after an error. */
export async function generate(
  request: PlanRequest,
  imports: ReadonlyMap<BlockId, Import>,
): Promise<Generated | undefined> {
  const { graph, providers, diagnostics, signal, expressionContext } = request;
  const found = new Map<BlockId, Known & Found>();
  const finder = await findChanges({
    ...request,
    unwritten: {
      blocks: new Set(imports.keys()),
      async imported(node, handle, object, context) {
        if (found.has(node.id)) return;
        const { address, schema, connection } = handle;
        const block = await findBlock({ handle, object, context, pool: providers, signal, ...expressionContext });
        found.set(node.id, {
          ...block,
          node,
          address,
          provider: connection.address,
          schema: schema.block,
          value: object.value,
        });
      },
    },
  });
  if (!finder) return undefined;
  const blocks = [...imports].flatMap(([id, source]): Block[] => {
    const block = found.get(id);
    const detail = `This plan does not import ${id}: it is deferred or excluded, or its import has no instance.`;
    if (!block) diagnostics.error("Cannot generate a block", detail, source.range);
    return block ? [{ ...block, source }] : [];
  });
  if (diagnostics.hasErrors) return undefined;
  const declared = [...finder.pass.results.planned.values()].flatMap(({ node, change }): Known[] => {
    const { address, provider, action, after } = change;
    const schema = providers.schemaOf(provider.source, address)?.block;
    const stays = action === "no-op" || action === "update";
    return node && schema && stays && address.module.length === 0
      ? [{ node, address, provider, schema, value: after }]
      : [];
  });
  return new FileWriter(new References([...blocks, ...declared]), graph.root).write(blocks, diagnostics);
}

class FileWriter {
  readonly #variables = new Map<string, Value>();
  readonly #notes: string[] = [];

  constructor(
    private readonly references: References,
    private readonly root: Config,
  ) {}

  write(blocks: readonly Block[], diagnostics: Diagnostics): Generated | undefined {
    // Where two objects name each other, an argument of its own says more than a tag or a rule.
    for (const block of blocks) {
      for (const { name, value, secret } of block.entries.filter((entry) => isWritten(entry, block.choice)))
        if (value.kind === "string" && !secret) this.references.find(value.value, name, block);
    }
    const text = formatFile(
      new SourceFile("generated.tf", blocks.map((block) => this.#block(block)).join("\n")),
      diagnostics,
    );
    return text === undefined ? undefined : { text, variables: this.#variables, notes: this.#notes };
  }

  #block(block: Block): string {
    const { node, source, entries, choice, missing, fits } = block;
    const declarations: string[] = [];
    const body = bodyText(entries, {
      choice,
      referenceFor: (text, { name, document, value }) =>
        this.references.find(text, document || value.kind === "map" ? "" : name, block),
      variableFor: (entry) => this.#variable(block, entry, declarations),
    });
    const todo = missing.length > 0 ? ["To fill in, since the import does not tell:", ...missing] : [];
    if (missing.length > 0) this.#notes.push(`${node.id}: fill in what the comment in its block names.`);
    else if (!fits)
      this.#notes.push(`${node.id}: no block was found that plans no change. See what the plan would do.`);
    const parts = [comment(todo) + body, this.#lifecycle(block)].filter(Boolean);
    return [...declarations, resourceText(source, parts.join("\n"))].join("\n");
  }

  #variable({ node, address }: Block, { path, value }: Entry, declarations: string[]): string {
    const stem = [address.type, address.name, ...path].join("_");
    let name = stem;
    for (let n = 2; this.#variables.has(name) || this.root.module.variables.has(name); n++) name = `${stem}_${n}`;
    this.#variables.set(name, withMarks(value, SENSITIVE));
    const place = `${node.id}.${path.join(".")}`;
    this.#notes.push(`${place} may hold a secret: set the variable ${name} from the next plan on.`);
    const lines = `description = ${quote(`The secret that ${place} holds.`)}\ntype = ${formatType(value.type)}\nsensitive = true\n`;
    declarations.push(`variable ${quote(name)} ${braced(lines)}\n`);
    return name;
  }

  #lifecycle({ node, ignored: { secrets, others } }: Block): string {
    const reasons = [
      ...secrets.map(
        (name) => `${name} may hold a secret, and is left as it is. To manage it, set it and take it off this list.`,
      ),
      ...(others.length > 0
        ? ["The provider would change these after the import. Take a name off the list to let it, or to set it."]
        : []),
    ];
    const names = [...others, ...secrets].join(", ");
    if (names === "") return "";
    this.#notes.push(`${node.id} ignores changes to ${names}. Its block says why.`);
    return `lifecycle ${braced(`${comment(reasons)}ignore_changes = [${names}]\n`)}\n`;
  }
}

const comment = (sentences: readonly string[]): string =>
  sentences.map((sentence) => `# ${printable(sentence.replace(/\s+/g, " ").trim())}\n`).join("");
