import { printable } from "../../../internal/diagnostics/safe-text.ts";
import { didYouMean } from "../../../internal/diagnostics/suggest.ts";
import { aType } from "../../../internal/lang/wording.ts";
import { outputsToJson } from "../../../internal/render/json/state.ts";
import { renderOutputs, renderValue } from "../../../internal/render/text/value.ts";
import { readState } from "../../../internal/stack/state-access.ts";
import { convert } from "../../../internal/values/convert.ts";
import { stringifyJson } from "../../../internal/values/encodings/json-text.ts";
import { valueToJson } from "../../../internal/values/encodings/json.ts";
import { STRING } from "../../../internal/values/type.ts";
import type { Command } from "../command.ts";
import { READ_FLAGS, SENSITIVE_FLAG } from "../flags.ts";

export const output: Command = {
  description: "A sensitive value is shown only when it is asked for by name, as JSON, or with -show-sensitive.",
  operands: ["[NAME]"],
  flags: {
    json: { help: "Write JSON." },
    raw: { help: "Write one string, number or bool as it is, for a script." },
    ...SENSITIVE_FLAG,
    ...READ_FLAGS,
  },
  async run(invocation) {
    const { args, stack, terminal, diagnostics } = invocation;
    const [name] = args.operands;
    if (args.on("raw") && (name === undefined || args.on("json"))) {
      return diagnostics.error("Invalid use of -raw", "It takes the name of one output, and no -json.");
    }
    if (name === undefined && !args.on("json")) {
      const masked = await stack.outputs(invocation.call);
      if (masked?.size === 0) diagnostics.warn("No outputs found", "The state has none. An apply records them.");
      return masked && invocation.print(renderOutputs(masked, terminal.style));
    }
    const outputs = (await invocation.perform(readState))?.state.outputs;
    if (!outputs) return;
    if (name === undefined) return invocation.print(stringifyJson(outputsToJson(outputs), 2));

    const value = outputs.get(name)?.value;
    if (!value) {
      return diagnostics.error(
        `Output "${name}" not found`,
        `The state has no such output. An apply records a new one.${didYouMean(name, outputs.keys())}`,
      );
    }
    if (!args.on("raw"))
      return invocation.print(args.on("json") ? stringifyJson(valueToJson(value)) : renderValue(value));
    const text = convert(value, STRING);
    if (text.kind === "string") return terminal.out(process.stdout.isTTY ? printable(text.value) : text.value);
    diagnostics.error("Unsupported value for raw output", `"${name}" is ${aType(value.type)}. Use -json for it.`);
  },
};
