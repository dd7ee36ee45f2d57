// Two mistakes that the shell reports only as "not found".
import { resolve } from "node:path/posix";
import { Failure, Unready } from "../system/failure.ts";
import type { Machine } from "./machine.ts";

/** The status of a program that is not there. */
export const NOT_FOUND = 127;

const LARGEST_SCRIPT = 2 ** 20;

/** Throws if the program is there, but its `#!` line ends in a CR and so names no interpreter. */
export async function refuseWindowsScript({ system, place }: Machine, program: string, cwd?: string): Promise<void> {
  const path = resolve(cwd ?? place.folder, program);
  const entry = await system.stat(path);
  if (entry?.kind !== "file" || entry.size > LARGEST_SCRIPT) return;
  if (!/^#!.*\r\n/.test((await system.read(path)).toString())) return;
  const detail = `The first line of ${path} ends in CRLF, so its interpreter is not found. Save it, or its source, with LF line ends.`;
  throw new Unready("The script has Windows line ends", detail);
}

export function wholeLine(argument: string, example: string): Failure {
  const detail = `No shell splits a command. Give each word on its own, as in ${example}.`;
  return new Failure("The program was not found", detail, argument);
}
