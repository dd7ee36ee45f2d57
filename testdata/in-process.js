// Runs on a scratch folder in the test's own process, which cost a fraction of what starting the command does.
import { Diagnostics } from "../internal/diagnostics/diagnostic.ts";
import { openStack } from "../internal/stack/stack.ts";
import { textOf } from "./state/fixtures.js";

/** One run in the folder. `work` gets the stack and the call. */
export async function attempt(folder, work) {
  const stack = openStack({
    directory: folder.dir,
    environment: { HOME: folder.dir, PATH: process.env.PATH, ...folder.env },
  });
  const notices = [];
  const call = { diagnostics: new Diagnostics(), context: stack.newContext(), onNotice: (text) => notices.push(text) };
  const result = await work(stack, call);
  const { diagnostics, context } = call;
  const all = context.mask.diagnostics(diagnostics.all);
  return { result, said: textOf(diagnostics), notices: notices.join("\n"), failed: diagnostics.hasErrors, all };
}

/** Gives the result. An error fails the test. */
export async function must(folder, work) {
  const { result, said, failed } = await attempt(folder, work);
  if (failed) throw new Error(said);
  return result;
}

export const initialising = (stack, call) => stack.init({ onBackendChange: "migrate", forceCopy: true }, call);
export const planning = (stack, call) => stack.plan({}, call);
export const applying = (stack, call) => stack.applyInRounds({}, call);
/** For a function of a `Run`. */
export const performing = (work) => (stack, call) => stack.perform(call, work);
