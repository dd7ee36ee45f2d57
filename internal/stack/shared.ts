import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/source.ts";
import { Paces } from "../providers/pace.ts";
import type { PluginSchema } from "../providers/plugin/schema.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Body } from "../syntax/tree.ts";
import { getOrAdd } from "../values/maps.ts";

/** What the stacks of one process need to load only once. It is found by its content, so it never goes stale. */
export class Shared {
  /** A plan may be saved by another call than the one that came to know these. */
  readonly passwords = new Set<string>();
  /** A provider's process is never shared: it works in its stack's folder, where relative paths start. */
  readonly schemas = new Map<string, Promise<PluginSchema | undefined>>();
  readonly paces = new Paces();
  /** By a file's text, and then by its name. */
  readonly #bodies = new Map<string, Map<string, Body>>();

  readonly parse = (file: SourceFile, diagnostics: Diagnostics): Body => {
    const bodies = getOrAdd(this.#bodies, file.text, () => new Map<string, Body>());
    const errors = diagnostics.errorsSeen;
    const body = bodies.get(file.name) ?? parseFile(file, diagnostics);
    if (diagnostics.errorsSeen === errors) bodies.set(file.name, body);
    return body;
  };
}
