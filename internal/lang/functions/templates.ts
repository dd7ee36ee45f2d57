import { SourceFile } from "../../diagnostics/source.ts";
import { MAX_FILE_BYTES } from "../../syntax/limits.ts";
import { isIdentifier } from "../../syntax/native/characters.ts";
import { deepMarks, unmarkDeep, withMarks } from "../../values/marks.ts";
import { problem, type Problem } from "../../values/problem.ts";
import { DYNAMIC } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import {
  badArgument,
  define,
  isProblem,
  revealing,
  text,
  value,
  wrongType,
  type Call,
  type Family,
} from "./definition.ts";
import { readText } from "./files/read.ts";

/** The variables keep their marks while the template runs, so that its errors quote no secret. */
function render(name: string, template: string, { context, given: [source, vars] }: Call): Value | Problem {
  if (!isMapping(vars!)) return wrongType(1, "a map or object", vars!);
  const misnamed = [...vars.entries.keys()].find((key) => !isIdentifier(key));
  if (misnamed !== undefined) {
    const rule = "a variable's name starts with a letter, and goes on with letters, digits, underscores and dashes";
    return revealing(badArgument(1, rule), misnamed);
  }
  const variables = new Map(Array.from(vars.entries, ([key, item]) => [key, withMarks(item, vars.marks)]));
  const result = context.render(new SourceFile(name, template.replace(/^\ufeff/, "")), variables);
  if (result.kind !== "problem") return result;
  return deepMarks(source!) ? problem("the template is at fault, but is sensitive and cannot be quoted") : result;
}

export const TEMPLATES: Family = {
  templatefile: define({
    params: [text("path"), value("vars")],
    returns: DYNAMIC,
    mayBeNull: true,
    run([path], call) {
      const template = readText(path, call.context, MAX_FILE_BYTES);
      const result = isProblem(template) ? template : render(path, template.normalize("NFC"), call);
      // Every mark among the variables goes on the result as a whole.
      return result.kind === "problem" ? result : unmarkDeep(result);
    },
  }),
  templatestring: define({
    params: [text("template"), value("vars", DYNAMIC, { marks: true })],
    returns: DYNAMIC,
    mayBeNull: true,
    run: ([template], call) => render("template", template, call),
  }),
};
