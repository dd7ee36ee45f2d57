import { functionSignatures } from "../../../internal/lang/functions/signatures.ts";
import { signaturesToJson } from "../../../internal/render/json/schemas.ts";
import { stringifyJson } from "../../../internal/values/encodings/json-text.ts";
import type { Command } from "../command.ts";

export const metadataFunctions: Command = {
  flags: { json: { help: "Required, since JSON is the only format." } },
  async run(invocation) {
    if (invocation.args.on("json")) invocation.print(stringifyJson(signaturesToJson(functionSignatures())));
    else invocation.diagnostics.error("-json is required", "JSON is the only format.");
  },
};
