import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { COMMANDS } from "../commands.ts";

const DRIVER = `source ./script
for COMP_LINE in "$@"; do
  COMP_POINT=\${#COMP_LINE} COMP_WORDBREAKS=$' \\t\\n="' COMPREPLY=()
  _cairn
  echo "\${COMPREPLY[*]}"
done`;

test("bash completes commands, subcommands, flags and their choices, and leaves the rest to file names", () => {
  const offers = {
    "cairn ": [...new Set(Array.from(COMMANDS.keys(), (name) => name.split(" ")[0]))].join(" "),
    "cairn pl": "plan",
    "cairn -ch": "-chdir=",
    "cairn -chdir=site state r": "rm replace-provider",
    "cairn providers ": "schema lock mirror",
    "cairn state mv -dr": "-dry-run",
    "cairn plan -var=a=b -ou": "-out=",
    "cairn plan --det": "--detailed-exitcode",
    "cairn plan -generate": "-generate-config-out=",
    "cairn validate -format=": "text json sarif github",
    "cairn graph --format=m": "mermaid",
    "cairn completion ": "bash zsh",
    "cairn plan -var-file=": "",
    "cairn apply p": "",
  };
  const folder = new Folder();
  folder.write({ script: folder.cairn("completion", "bash").stdout });
  const lines = Object.keys(offers);
  const said = execFileSync("bash", ["-c", DRIVER, "bash", ...lines], { cwd: folder.dir, encoding: "utf8" }).split(
    "\n",
  );
  expect(Object.fromEntries(lines.map((line, at) => [line, said[at]]))).toEqual(offers);
});

test("zsh's script has every command, and another shell is refused by name", () => {
  const folder = new Folder();
  const script = folder.cairn("completion", "zsh").stdout;
  expect([...COMMANDS.keys()].filter((name) => !script.includes(`"${name}")`))).toEqual([]);
  expect(folder.run("completion", "fish")).toMatchObject({ status: 1, stderr: expect.stringContaining('"fish"') });
});
