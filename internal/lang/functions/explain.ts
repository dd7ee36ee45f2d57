import { quote } from "../../addresses/quote.ts";
import { deepMarks } from "../../values/marks.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import { formatPath, valueAt } from "../../values/path.ts";
import { problem, type Problem } from "../../values/problem.ts";
import { describeType } from "../../values/type.ts";
import { NO_MARKS, SENSITIVE, type Value } from "../../values/value.ts";
import type { Parameter, RevealingProblem } from "./definition.ts";

const LONGEST_SHOWN = 60;
const MOST_SHOWN = 4;

const shortened = (text: string): string =>
  text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN).toWellFormed()}...` : text;

function showSome<T>(items: Iterable<T>, depth: number, showOne: (item: T) => string): string {
  const shown: string[] = [];
  for (const item of items) {
    if (shown.length === MOST_SHOWN || depth > 1) return [...shown, "..."].join(", ");
    shown.push(showOne(item));
  }
  return shown.join(", ");
}

/** Enough of a value to recognise it by. */
function show(value: Value, depth = 0): string {
  switch (value.kind) {
    case "null":
      return "null";
    case "unknown":
      return `(${describeType(value.type)}, known after apply)`;
    case "string":
      return quote(shortened(value.value));
    case "number":
      return shortened(formatNumber(value.value));
    case "bool":
      return String(value.value);
    case "map":
    case "object":
      return `{${showSome(value.entries, depth, ([key, item]) => `${quote(shortened(key))} = ${show(item, depth + 1)}`)}}`;
    default:
      return `[${showSome(value.items, depth, (item) => show(item, depth + 1))}]`;
  }
}

/** Adds the parameter's name and the argument to a function's problem, as far as they give no secret away. */
export function explain(
  { message, path, revealed }: RevealingProblem,
  args: readonly Value[],
  parameterAt: (at: number) => Parameter,
): Problem {
  const open = args.every((argument) => deepMarks(argument) === NO_MARKS);
  const reason = revealed !== undefined && open ? `${message}: ${revealed}` : message;
  const [first, ...inside] = path;
  if (first?.kind !== "index") return problem(reason);
  const { name, secret } = parameterAt(first.index);
  const argument = args[first.index]!;
  const marks = deepMarks(argument);
  const hidden = marks & SENSITIVE || secret ? "a sensitive value" : marks ? "an ephemeral value" : undefined;
  if (hidden) return problem(`"${name}" is ${hidden}; ${reason}`, [first]);
  const part = valueAt(argument, inside);
  const place = inside.length > 0 && part ? `${name}${formatPath(inside).replace(/^(?!\[)/, ".")}` : `"${name}"`;
  return problem(`${place} is ${show(part ?? argument)}; ${reason}`, [first]);
}
