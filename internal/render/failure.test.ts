import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { quoteOutput } from "../platform/failure.ts";
import { Transcript } from "../platform/processes/transcript.ts";
import { failureCause, failureSummary } from "./failure.ts";

const NOISE = "Unpacking libgpg-error0 ...\n".repeat(50);
const ran = (output: string) =>
  quoteOutput(`Error running command 'set -e\necho "error: never"': exit status 1.`, output);

test.each([
  [ran(`${NOISE}E: Unable to locate package ngnix`), "E: Unable to locate package ngnix"],
  [ran(`main.c:3: error: no such type\n${NOISE}make: *** [all] Error 2`), "main.c:3: error: no such type"],
  [ran(`${NOISE}Traceback:\n  except ValueError:\nKeyError: 'port'\nCleaning up`), "KeyError: 'port'"],
  [ran(`${NOISE}cp: cannot create '/etc/x': Permission denied\nbye`), "Permission denied"],
  [ran(`${"working\n".repeat(50)}the disk is full`), "the disk is full"],
  [
    `creating a subnet: ${"operation error EC2, RequestID: 0123456789, ".repeat(20)}the range overlaps`,
    "the range overlaps",
  ],
])("a summary keeps the cause (%#)", (message, cause) => {
  expect(failureSummary(message)).toContain(cause);
  expect(failureSummary(message).length).toBeLessThan(500);
  expect(failureCause(message)).toContain(cause);
});

test("output that is cut keeps its first error", async () => {
  const stream = new PassThrough();
  const transcript = new Transcript(stream, 100);
  stream.end(`start\nerror: the cause\n${NOISE}end\n`);
  await transcript.ended;
  expect(transcript.text).toMatch(/^\.\.\.\nerror: the cause\n\.\.\.\n(Unpacking.*\n)+end\n$/);
});
