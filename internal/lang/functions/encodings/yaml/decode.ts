import type { Alias, ParsedNode, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { convert } from "../../../../values/convert.ts";
import type { Problem } from "../../../../values/problem.ts";
import { STRING } from "../../../../values/type.ts";
import { depthOf, isMapping, NULL, objectValue, tupleValue, type Value } from "../../../../values/value.ts";
import { DEEPEST_NESTING, MOST_ELEMENTS, spelled, tooDeep, tooLarge } from "../../../limits.ts";
import { badArgument, revealing } from "../../definition.ts";
import { yamlLibrary } from "../../libraries.ts";
import { indentFlowNodes } from "./flow-indentation.ts";
import { CORE_TAGS, readScalar } from "./scalars.ts";

const MERGE_KEY = "<<";

/** The failsafe schema leaves every scalar a string, for `readScalar` to interpret. */
const OPTIONS = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };

export function decodeYaml(written: string): Value | Problem {
  const text = written.replace(/\r\n?/g, "\n");
  const control = text.search(/(?![\t\n\r\u0085])\p{Cc}/u);
  if (control >= 0) return faultAt(text, control, "it holds a control character");
  const value = decodeDocument(text);
  const indented = value.kind === "problem" ? indentFlowNodes(text) : text;
  return indented === text ? value : decodeDocument(indented);
}

function decodeDocument(text: string): Value | Problem {
  const [document, second] = yamlLibrary().parseAllDocuments(text, OPTIONS);
  if (!document) return badArgument(0, "it holds no YAML document");
  // OpenTofu lets a comment follow a quote or a bracket without a space.
  const error = document.errors.find(({ code, pos }) => code !== "MISSING_CHAR" || text[pos[0]] !== "#");
  if (error?.code === "RESOURCE_EXHAUSTION") throw tooDeep(DEEPEST_NESTING);
  if (error) return revealing(faultAt(text, error.pos[0], "it is not valid YAML"), error.message);
  if (second) return faultAt(text, second.range[0], "only one document is allowed, but another starts");
  const value = new Reader(text).read(document.contents, 0);
  if (value.kind !== "problem" && depthOf(value) > DEEPEST_NESTING) throw tooDeep(DEEPEST_NESTING);
  return value;
}

function faultAt(text: string, offset: number, message: string): Problem {
  return badArgument(0, `${message} at line ${text.slice(0, offset).split("\n").length}`);
}

class Reader {
  /** An anchor has no value yet while its own node is being read. */
  readonly #anchors = new Map<string, { value: Value; size: number } | undefined>();
  /** How many nodes have been read, and how many of those through an alias. */
  #size = 0;
  #repeated = 0;

  constructor(private readonly text: string) {}

  read(node: ParsedNode | null, depth: number): Value | Problem {
    if (!node) return NULL;
    if (depth > DEEPEST_NESTING) throw tooDeep(DEEPEST_NESTING);
    const { isAlias, isMap, isSeq } = yamlLibrary();
    if (isAlias(node)) return this.#alias(node);
    const sizeBefore = this.#size++;
    if (node.anchor) this.#anchors.set(node.anchor, undefined);
    const value = isMap(node)
      ? this.#mapping(node, depth)
      : isSeq(node)
        ? this.#sequence(node, depth)
        : this.#scalar(node);
    if (node.anchor && value.kind !== "problem")
      this.#anchors.set(node.anchor, { value, size: this.#size - sizeBefore });
    return value;
  }

  #alias(node: Alias.Parsed): Value | Problem {
    const target = this.#anchors.get(node.source);
    if (!target) return this.#fault(node, "an alias names no anchor that ends before it");
    this.#size += target.size;
    this.#repeated += target.size;
    if (this.#repeated <= MOST_ELEMENTS) return target.value;
    throw tooLarge(`The aliases of a YAML document repeat more than the limit of ${spelled(MOST_ELEMENTS)} values.`);
  }

  #scalar(node: Scalar.Parsed): Value | Problem {
    // The library ends a block with a line break even where the document has none.
    const endsDocument = node.type?.startsWith("BLOCK") && node.range[1] === this.text.length;
    const unended = endsDocument && this.text.slice(this.text.lastIndexOf("\n") + 1).trim() !== "";
    const value = readScalar(unended ? node.source.replace(/\n$/, "") : node.source, node.tag, node.type !== "PLAIN");
    return (
      value ?? this.#fault(node, node.tag ? "a tag is unsupported or does not suit its value" : "NaN is not a number")
    );
  }

  #sequence(node: YAMLSeq.Parsed, depth: number): Value | Problem {
    if (node.tag && node.tag !== `${CORE_TAGS}seq`) return this.#fault(node, "a sequence has an unsupported tag");
    const items: Value[] = [];
    for (const item of node.items) {
      const value = this.read(item, depth + 1);
      if (value.kind === "problem") return value;
      items.push(value);
    }
    return tupleValue(items);
  }

  #mapping(node: YAMLMap.Parsed, depth: number): Value | Problem {
    if (node.tag && node.tag !== `${CORE_TAGS}map`) return this.#fault(node, "a mapping has an unsupported tag");
    const entries = new Map<string, Value>();
    for (const pair of node.items) {
      const written = this.read(pair.key, depth + 1);
      if (written.kind === "problem") return written;
      const value = this.read(pair.value, depth + 1);
      if (value.kind === "problem") return value;
      const key = convert(written, STRING);
      if (key.kind !== "string") return this.#fault(pair.key ?? node, "a key is not a string");
      if (key.value !== MERGE_KEY) {
        entries.set(key.value, value);
        continue;
      }
      // Of several mappings, the earlier wins.
      for (const merged of value.kind === "tuple" ? value.items.toReversed() : [value]) {
        if (!isMapping(merged)) return this.#fault(pair.key, `"${MERGE_KEY}" is given something other than mappings`);
        for (const [name, item] of merged.entries) entries.set(name, item);
      }
    }
    return objectValue(entries);
  }

  #fault({ range }: ParsedNode, message: string): Problem {
    return faultAt(this.text, range[0], message);
  }
}
