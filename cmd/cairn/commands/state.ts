import { buffer } from "node:stream/consumers";
import { parseInstanceAddress } from "../../../internal/addresses/parse.ts";
import { parseProviderSource } from "../../../internal/addresses/provider.ts";
import { readBytes } from "../../../internal/stack/files.ts";
import { pushState } from "../../../internal/stack/state-copies.ts";
import * as edits from "../../../internal/stack/state-edits.ts";
import type { Flags } from "../arguments.ts";
import type { Command, Invocation } from "../command.ts";
import { BACKUP_FLAG, INPUT_FLAG, LOCK_FLAGS, READ_FLAGS, VARIABLE_FLAGS, WRITING_FLAGS } from "../flags.ts";
import { addressOperands, watchedCall } from "../planning.ts";
import { confirms } from "../terminal.ts";

const EDIT_FLAGS: Flags = {
  ...LOCK_FLAGS,
  ...READ_FLAGS,
  ...BACKUP_FLAG,
};

export const stateList: Command = {
  description: "An address limits the list to that module, resource or instance.",
  operands: ["[ADDRESS...]"],
  flags: { id: { value: "ID", help: "List only the instances whose id attribute is this." }, ...READ_FLAGS },
  async run(invocation) {
    const patterns = addressOperands(invocation);
    const instances = await invocation.perform((run) => edits.listInstances(run, patterns, invocation.args.text("id")));
    invocation.print(instances?.join("\n") ?? "");
  },
};

export const statePull: Command = {
  description: "It includes what an unfinished run left in the journal, and holds every secret in plain text.",
  flags: READ_FLAGS,
  async run(invocation) {
    for (const piece of (await invocation.perform(edits.pullState)) ?? []) invocation.terminal.out(piece);
  },
};

export const statePush: Command = {
  description: "With - as the file, the state is read from standard input.",
  operands: ["FILE"],
  flags: { force: { help: "Replace a state that is newer, or of another lineage." }, ...LOCK_FLAGS, ...READ_FLAGS },
  async run(invocation) {
    const { args, context, diagnostics } = invocation;
    const path = args.operand;
    const bytes = path === "-" ? await buffer(process.stdin) : readBytes(context.directory, path, diagnostics);
    const name = path === "-" ? "standard input" : path;
    if (bytes) await invocation.perform((run) => pushState(run, bytes, name, args.on("force")));
  },
};

export const stateMv: Command = {
  description: "Both addresses are of an instance, of a resource or of a module.",
  operands: ["SOURCE", "DESTINATION"],
  flags: {
    "dry-run": { help: "Only say what would be moved." },
    "state-out": { value: "FILE", help: "Move the objects into this state file." },
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const [from, to] = addressOperands(invocation);
    const [toFile, dryRun] = [invocation.args.text("state-out"), invocation.args.on("dry-run")];
    const moves =
      from && to && (await invocation.perform((run) => edits.moveObjects(run, from, to, { toFile, dryRun })));
    if (!moves) return;
    const lines = Array.from(moves, ([old, now]) => `${dryRun ? "Would move" : "Move"} ${old} to ${now}`);
    invocation.view.note((dryRun ? lines : [...lines, `Successfully moved ${lines.length} object(s).`]).join("\n"));
  },
};

export const stateRm: Command = {
  description: "The objects go on existing, and cairn no longer manages them.",
  operands: ["ADDRESS..."],
  flags: { "dry-run": { help: "Only say what would be removed." }, ...EDIT_FLAGS },
  async run(invocation) {
    const [patterns, dryRun] = [addressOperands(invocation), invocation.args.on("dry-run")];
    const instances = await invocation.perform((run) => edits.forgetObjects(run, patterns, dryRun));
    if (!instances) return;
    const lines = instances.map((id) => `${dryRun ? "Would remove" : "Removed"} ${id}`);
    if (!dryRun) lines.push(`Successfully removed ${instances.length} resource instance(s).`);
    invocation.view.note(lines.join("\n"));
  },
};

export const stateReplaceProvider: Command = {
  operands: ["FROM_PROVIDER", "TO_PROVIDER"],
  flags: { "auto-approve": { help: "Do not ask first." }, ...INPUT_FLAG, ...EDIT_FLAGS },
  async run(invocation) {
    const { args, view, diagnostics, ask } = invocation;
    const form = "Write it as in hashicorp/aws or registry.example.com/acme/aws.";
    const [from, to] = args.operands.map(
      (text) => parseProviderSource(text) ?? diagnostics.error(`Invalid provider: ${text}`, form),
    );
    if (!from || !to) return;
    const confirm = async (resources: readonly string[]): Promise<boolean> => {
      view.note(`${from} becomes ${to} for:\n\n  ${resources.join("\n  ")}\n`);
      if (args.on("auto-approve") || (await confirms(ask, 'Enter "yes" to change them: '))) return true;
      diagnostics.error("Not approved", 'Nothing was changed. Answer "yes", or add -auto-approve.');
      return false;
    };
    const count = await invocation.perform((run) => edits.replaceProvider(run, from, to, confirm));
    if (count === undefined) return;
    view.note(count === 0 ? "No matching resources found." : `Successfully replaced provider for ${count} resources.`);
  },
};

export const taint: Command = {
  description: '"cairn apply -replace=ADDRESS" does the same in one step.',
  operands: ["ADDRESS"],
  flags: { "allow-missing": { help: "Succeed even if the state has no such instance." }, ...EDIT_FLAGS },
  run: (invocation) => setTainted(true, invocation),
};

export const untaint: Command = {
  operands: ["ADDRESS"],
  flags: taint.flags,
  run: (invocation) => setTainted(false, invocation),
};

async function setTainted(tainted: boolean, invocation: Invocation): Promise<void> {
  const [pattern] = addressOperands(invocation);
  const allowMissing = invocation.args.on("allow-missing");
  const id = pattern && (await invocation.perform((run) => edits.setTainted(run, pattern, { tainted, allowMissing })));
  const outcome = tainted ? "marked as tainted" : "successfully untainted";
  if (id) invocation.view.note(`Resource instance ${id} has been ${outcome}.`);
}

export const forceUnlock: Command = {
  description: "The ID is in the error of the command that found the state locked.",
  operands: ["LOCK_ID"],
  flags: { force: { help: "Do not ask first." }, ...VARIABLE_FLAGS },
  async run(invocation) {
    const { args, view, diagnostics, ask } = invocation;
    const question =
      'If the run that holds this lock is still going, two runs can then damage the state.\nEnter "yes" to unlock: ';
    const confirm = async (): Promise<boolean> => {
      if (args.on("force") || (await confirms(ask, question))) return true;
      diagnostics.error("Not approved", 'The lock stays. Answer "yes", or add -force.');
      return false;
    };
    if (await invocation.perform((run) => edits.forceUnlock(run, args.operand, confirm)))
      view.note("The state has been unlocked.");
  },
};

export const importCommand: Command = {
  description: "The resource must be in the configuration. An import block does the same, and can be reviewed first.",
  operands: ["ADDRESS", "ID"],
  flags: WRITING_FLAGS,
  async run(invocation) {
    const { args, stack, view, diagnostics } = invocation;
    const [name = "", id = ""] = args.operands;
    const [address, call] = [parseInstanceAddress(name), watchedCall(invocation)];
    if (address?.mode !== "managed")
      return diagnostics.error(`Invalid address: ${name}`, "Name one instance of a managed resource.");
    await stack.perform(call, (run) => edits.importObject(run, name, address, id));
    if (!diagnostics.hasErrors) view.note("\nImport successful! The object is in the state now.");
  },
};
