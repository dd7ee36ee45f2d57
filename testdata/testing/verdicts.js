import { join } from "node:path";
import { Folder } from "../harness.js";

/** A scratch copy of one of the suites here. */
export function suite(name) {
  const folder = new Folder();
  folder.copy(join(import.meta.dirname, name));
  return folder;
}

/** From the output of `test -json`: how many runs there were, and those whose verdict is not the one in their name. */
export function verdictsIn(stream) {
  const messages = stream.split("\n").flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []));
  const runs = messages.flatMap(({ test_run }) => (test_run?.status ? [test_run] : []));
  return { runs: runs.length, wrong: runs.filter(({ run, status }) => !run.startsWith(status)) };
}

export const EXPECTED = { opentofu: { runs: 40, wrong: [] }, terraform: { runs: 12, wrong: [] } };
