import { posix } from "node:path";
import { pathToFileURL } from "node:url";
import type { Diagnostic, Edit } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import type { Json } from "../values/encodings/json-text.ts";
import { groupBy } from "../values/maps.ts";

type PathOf = (name: string) => string;

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/** A SARIF 2.1.0 log. `pathOf` names a file from the root of the repository. */
export function toSarif(diagnostics: readonly Diagnostic[], pathOf: PathOf): Json {
  const rules = [...new Set(diagnostics.map(ruleId))].map((id) => ({ id }));
  const run = {
    tool: { driver: { name: "cairn", version: CAIRN_VERSION, rules } },
    columnKind: "utf16CodeUnits",
    results: diagnostics.map((diagnostic) => result(diagnostic, pathOf)),
  };
  return { $schema: SCHEMA, version: "2.1.0", runs: [run] };
}

/** The summary without the names that it quotes, so that one kind of mistake is one rule. */
function ruleId({ rule, summary, severity }: Diagnostic): string {
  const words = summary.replace(/"[^"]*"/g, " ").match(/[a-z\d]+/gi);
  return rule ?? words?.join("-").toLowerCase() ?? severity;
}

function result(diagnostic: Diagnostic, pathOf: PathOf): Json {
  const { severity, summary, detail, range, address, fix = [] } = diagnostic;
  const location = {
    // Code scanning rejects a result without a place, so one about the whole configuration names its folder.
    physicalLocation: { artifactLocation: artifact(range?.file.name ?? ".", pathOf), region: range && region(range) },
    logicalLocations: address === undefined ? undefined : [{ fullyQualifiedName: address, kind: "resource" }],
  };
  return {
    ruleId: ruleId(diagnostic),
    level: severity,
    // A single brace would start a placeholder.
    message: { text: (detail === "" ? summary : `${summary}\n\n${detail}`).replace(/[{}]/g, "$&$&") },
    locations: [location],
    fixes: fix.length > 0 ? [{ artifactChanges: artifactChanges(fix, pathOf) }] : undefined,
  };
}

function artifactChanges(edits: readonly Edit[], pathOf: PathOf): Json {
  const byFile = groupBy(edits, ({ range }) => range.file);
  return Array.from(byFile, ([file, own]) => ({
    artifactLocation: artifact(file.name, pathOf),
    replacements: own.map(({ range, text }) => ({ deletedRegion: region(range), insertedContent: { text } })),
  }));
}

function artifact(name: string, pathOf: PathOf): Json {
  const path = pathOf(name);
  return { uri: posix.isAbsolute(path) ? pathToFileURL(path).href : path.split("/").map(encodeURIComponent).join("/") };
}

function region({ file, start, end }: Range): Json {
  const [startLine, endLine] = [file.lineOf(start), file.lineOf(end)];
  const [startColumn, endColumn] = [start - file.lineStart(startLine) + 1, end - file.lineStart(endLine) + 1];
  return { startLine, startColumn, endLine, endColumn };
}
