// Secrets, parts of files and archives on any machine. The same tests run locally and over SSH.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { block, file, Image } from "./scenarios.js";

const quoted = (args) => Object.fromEntries(Object.entries(args).map(([name, value]) => [name, JSON.stringify(value)]));
const line = (name, args) => block("host_line", name, quoted({ path: "/conf", ...args }));
const marked = (name, args) => block("host_block", name, quoted({ path: "/conf", name, ...args }));
const bytesOf = (folder, name) => readFileSync(folder.path(name), "latin1");

const filesIn = (folder, inner = "") =>
  readdirSync(folder.path(inner), { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(folder.path(`${inner}./${name}`), { throwIfNoEntry: false })?.isFile())
    .sort();

/** A file's text, and what is packed or encoded in a saved plan or a state. */
function legible(folder, name) {
  const bytes = readFileSync(folder.path(name));
  const text = String(name === "saved" ? gunzipSync(bytes.subarray(bytes.indexOf("\n") + 1)) : bytes);
  return text + (text.match(/eyJ[\w+/=]+/g) ?? []).map((encoded) => Buffer.from(encoded, "base64")).join();
}

/** The files that hold a secret or its plain digest. */
export function filesWith(folder, secret) {
  const digest = createHash("sha256").update(secret).digest("hex");
  return filesIn(folder).filter((name) => [secret, digest].some((text) => legible(folder, name).includes(text)));
}

const SECRET = `variable "key" { ephemeral = true }\n`;
const secretFile = (version, args) =>
  SECRET + file("key", { content_wo: "var.key", content_wo_version: version, ...args });

function tar(folder, name, files, ...options) {
  folder.write(Object.fromEntries(Object.entries(files).map(([path, text]) => [`build/${name}/${path}`, text])));
  const tops = readdirSync(folder.path(`build/${name}`));
  execFileSync("tar", ["-C", folder.path(`build/${name}`), ...options, "-cf", folder.path(name), ...tops]);
}

const release = (source, args) =>
  block("host_archive", "app", quoted({ path: "/app", source, strip_components: 1, ...args }));

/** One story for each type, short enough for every run of the tests. */
export function mainScenarios(ssh) {
  test("a write-only file is written on a new version or on drift, and nothing else holds its secret", () => {
    const folder = new Image(ssh(), secretFile(1));
    folder.cairn("plan", "-out=saved", "-var=key=hunter2-a");
    folder.cairn("apply", "-var=key=hunter2-a", "saved");
    expect([filesWith(folder, "hunter2-a"), folder.mode("image/key")]).toEqual([["image/key"], "600"]);
    folder.settled("-var=key=hunter2-b");
    folder.write({ "image/key": "hunter2-edited" });
    expect(folder.apply("-var=key=hunter2-b").text).not.toContain("hunter2");
    expect(folder.read("image/key")).toBe("hunter2-b");
    folder.write(secretFile(2));
    folder.apply("-var=key=hunter2-c");
    expect([folder.read("image/key"), filesWith(folder, "hunter2")]).toEqual(["hunter2-c", ["image/key"]]);
    folder.destroy("-var=key=");
    expect(filesWith(folder, "hunter2")).toEqual([]);
  });

  test("many lines and blocks edit one file at once, keep its other bytes, and are taken back", () => {
    const original = "\xef\xbb\xbf#Port 22\r\ncaf\xe9\r\n[a]\r\nPort 23\r\nkept\r\nlast\r\n";
    const many = block("host_line", "many", { count: 12, path: '"/conf"', line: '"n=${count.index}"' });
    const folder = new Image(`parallelism = 8\n${ssh()}`, {
      "main.tf":
        line("port", { match: "^#?Port ", line: "Port 2" }) +
        line("kept", { line: "kept" }) +
        marked("b", { content: "é\ny\n", after: "^\\[a\\]", comment: ";" }) +
        many,
      "image/conf": Buffer.from(original, "latin1"),
    });
    chmodSync(folder.path("image/conf"), 0o640);
    expect(folder.apply().stdout).toMatch(/- #Port 22\n\s+- Port 23\n\s+\+ Port 2\n/);
    const lines = bytesOf(folder, "image/conf").split("\r\n");
    expect(lines.slice(0, 9).join("|")).toBe(
      '\xef\xbb\xbfPort 2|caf\xe9|[a]|; BEGIN cairn "b"|\xc3\xa9|y|; END cairn "b"|kept|last',
    );
    expect([new Set(lines.slice(9, -1)).size, folder.mode("image/conf")]).toEqual([12, "640"]);
    folder.settled();
    folder.destroy();
    expect(bytesOf(folder, "image/conf")).toBe(original);
  });

  test("an archive is mended, and an upgrade or a destroy takes out only its own files", () => {
    const folder = new Image(ssh(), { "main.tf": release("one"), "image/app/lib/theirs": "" });
    tar(folder, "one", { "v1/run": "1", "v1/old/a": "", "v1/lib/b": "" }, "-z");
    tar(folder, "two", { "v2/run": "2", "v2/new": "" });
    folder.apply();
    folder.write({ "image/app/run": "edited" });
    const [, backup] = /backup in (\S+?)\)?$/m.exec(folder.apply().stdout);
    expect([folder.read(backup), folder.read("image/app/run")]).toEqual(["edited", "1"]);
    folder.write(release("two"));
    folder.apply();
    expect([filesIn(folder, "image/app/"), folder.has("image/app/old")]).toEqual([["lib/theirs", "new", "run"], false]);
    folder.settled();
    folder.destroy();
    expect(filesIn(folder, "image/")).toEqual(["app/lib/theirs"]);
  });
}

export function furtherScenarios(ssh) {
  const image = (files) => new Image(ssh(), files);

  test("a secret is not shown or backed up when it is adopted, refused, renamed or replaced by plain content", () => {
    const folder = image({
      "main.tf": secretFile(1, { validate_command: '["sh", "-c", "cat $0; false"]' }),
      "image/key": "hunter2-old",
      plain: "plain",
    });
    const said = [folder.failedApply("-var=key=hunter2-a")];
    folder.write(secretFile(1));
    said.push(folder.apply("-var=key=hunter2-a").text);
    folder.write(secretFile(1).replace('"host_file" "key"', '"host_file" "other"'));
    said.push(folder.apply("-var=key=hunter2-b").text);
    expect(folder.read("image/key")).toBe("hunter2-a");
    folder.write(file("key", { source: '"plain"' }));
    said.push(folder.cairn("plan", "-out=saved").text, folder.cairn("apply", "saved").text);
    expect([said.join().includes("hunter2"), filesWith(folder, "hunter2")]).toEqual([false, []]);
  });

  test.each([
    ["a purge", { purge: true }],
    ["a folder's source", { source: '"src"' }],
  ])("%s neither shows nor backs up a secret whose block goes, adopted or not", (_what, args) => {
    const directory = block("host_directory", "d", { path: '"/d"', ...args });
    const made = file("made", { path: '"/d/made"', content_wo: "var.key", content_wo_version: 1 });
    const folder = image({
      "main.tf": directory + made + secretFile(1, { path: '"/d/key"' }),
      "image/d/key": "old",
      "src/key": "plain",
      "src/made": "plain",
    });
    folder.apply("-var=key=hunter2-a");
    folder.write(directory);
    expect(folder.cairn("plan", "-out=saved").text + folder.cairn("apply", "saved").text).not.toContain("hunter2");
    expect(filesWith(folder, "hunter2")).toEqual([]);
  });

  test.each([
    ["no final newline", "a", line("l", { line: "b" }), "a\nb\n"],
    ["a last line that is replaced", "a\nk=1", line("l", { match: "^k=", line: "k=2" }), "a\nk=2"],
    [
      "an empty file",
      "",
      marked("m", { content: "b", comment: "<!-- %s -->" }),
      '<!-- BEGIN cairn "m" -->\nb\n<!-- END cairn "m" -->\n',
    ],
    [
      "matches around the right line",
      "k=1\na\nk=2\nb\nk=3\nc\n",
      line("l", { match: "^k=", line: "k=2" }),
      "a\nk=2\nb\nc\n",
    ],
    [
      "a match inside a block",
      "",
      marked("m", { content: "k=1" }) + line("l", { match: "^k=", line: "k=2" }),
      '# BEGIN cairn "m"\nk=1\n# END cairn "m"\nk=2\n',
    ],
  ])("an edit is made and taken back with %s", (_what, before, text, after) => {
    const folder = image({ "main.tf": text, "image/conf": before });
    folder.apply();
    expect(folder.read("image/conf")).toBe(after);
    folder.settled();
    folder.destroy();
    expect(folder.read("image/conf")).toBe(before);
  });

  test("a destroy puts back the first line that was replaced, after drift, an edit and a rename", () => {
    const folder = image({ "main.tf": line("a", { match: "^k=", line: "k=1" }), "image/conf": "k=0\n" });
    folder.apply();
    folder.write({ "image/conf": "k=drift\n" });
    expect(folder.plan("-refresh-only")).toContain('"k=1" -> "k=drift"');
    folder.apply();
    folder.write(line("b", { match: "^k=", line: "k=2" }));
    folder.apply();
    expect(folder.read("image/conf")).toBe("k=2\n");
    folder.destroy();
    expect(folder.read("image/conf")).toBe("k=0\n");
  });

  test("absent parts go whoever wrote them, and a line waits for the host_file that only creates its file", () => {
    const folder = image({
      "main.tf":
        line("gone", { match: "^bad", ensure: "absent" }) +
        marked("m", { ensure: "absent" }) +
        line("missing", { path: "/nowhere", line: "x", ensure: "absent" }) +
        line("new", { path: "/new", line: "x" }) +
        file("new", { mode: '"0600"' }),
      "image/conf": 'bad 1\n# BEGIN cairn "m"\nx\n# END cairn "m"\ngood\nbad 2\n',
    });
    folder.apply();
    expect([folder.read("image/conf"), folder.read("image/new")]).toEqual(["good\n", "x\n"]);
    folder.settled();
    folder.destroy();
    expect([folder.list("image"), folder.read("image/conf")]).toEqual([["conf"], "good\n"]);
  });

  test("a line that is known only after apply is rewritten where it stands", () => {
    const pinned = (address) =>
      `resource "terraform_data" "db" { input = "${address}" }\n` +
      block("host_line", "l", { path: '"/conf"', match: '" db$"', line: '"${terraform_data.db.output} db"' });
    const folder = image({ "main.tf": pinned("a"), "image/conf": "" });
    folder.apply();
    folder.write({ "main.tf": pinned("b"), "image/conf": "a db\nlater\n" });
    expect(folder.apply().stdout).toContain("0 added, 2 changed, 0 destroyed");
    expect(folder.read("image/conf")).toBe("b db\nlater\n");
  });

  test("a sensitive line is not shown", () => {
    const folder = image({
      "main.tf": block("host_line", "l", { path: '"/conf"', match: '"^pin="', line: '"pin=${sensitive("hunter2")}"' }),
      "image/conf": "pin=hunter1\n",
    });
    expect(folder.apply().text + folder.destroy().text).not.toContain("hunter");
  });

  test.each([
    [
      "a whole file",
      line("l", { line: "x" }) + file("conf", { content: '"k=1\\n"' }),
      /host_line.l and host_file.conf/,
    ],
    [
      "a whole file, through a link",
      line("l", { path: "/link", line: "x" }) + file("conf", { content: '"k=1\\n"' }),
      /host_line.l and host_file.conf/,
    ],
    [
      "a copied file",
      line("l", { path: "/d/a", line: "x" }) + block("host_directory", "d", { path: '"/d"', source: '"src"' }),
      /a host_line or host_block a part/,
    ],
    [
      "one match twice",
      line("a", { match: "^k", line: "k=3" }) + line("b", { match: "^k", line: "k=2" }),
      /host_line.b and host_line.a/,
    ],
    ["another's line", line("a", { match: "^k", line: "k=2" }) + line("b", { line: "k=1" }), /another host_line wants/],
    ["a match that misses its line", line("a", { match: "^j", line: "k=2" }), /The line does not match/],
    ["a missing file", line("a", { path: "/other", line: "x" }), /The file does not exist/],
    ["a missing anchor", line("a", { line: "x", after: "^none" }), /No line matches after/],
    ["a block without its end", marked("open", { content: "x" }), /BEGIN on line 2/],
    ["a check that fails", line("a", { line: "x", validate_command: ["false"] }), /validate_command failed/],
  ])("an edit is refused for %s", (_what, text, message) => {
    const conf = 'k=1\n# BEGIN cairn "open"\n';
    const folder = image({ "main.tf": text, "image/conf": conf, "src/a": "" });
    symlinkSync("conf", folder.path("image/link"));
    expect(folder.failedApply()).toMatch(message);
    expect(folder.read("image/conf")).toBe(conf);
  });

  test("an edit does not overwrite what another program has just written", () => {
    const meddler = ["sh", "-c", 'echo theirs >>"$CAIRN_ROOT/conf"'];
    const folder = image({ "main.tf": line("a", { line: "x", validate_command: meddler }), "image/conf": "" });
    expect(folder.failedApply()).toContain("Another program has just changed it");
    expect(folder.read("image/conf")).toBe("theirs\n");
  });

  test("an adopted release is upgraded, with its modes and links, and leaves no temporary files", () => {
    const folder = image({
      "main.tf": release("one"),
      "image/app/old/a": "1",
      "image/app/bin/theirs": "",
      "build/two/v/bin/run": "",
      "tmp/.keep": "",
    });
    folder.env = { TMPDIR: folder.path("tmp") };
    chmodSync(folder.path("image/app/bin"), 0o700);
    chmodSync(folder.path("build/two/v/bin/run"), 0o4777);
    symlinkSync("bin/run", folder.path("build/two/v/run"));
    tar(folder, "one", { "v/old/a": "1" });
    tar(folder, "two", {});
    folder.apply();
    folder.write(release("two"));
    folder.apply();
    expect([folder.list("image/app"), folder.list("tmp")]).toEqual([["bin", "run"], [".keep"]]);
    expect(["bin", "bin/run"].map((name) => folder.mode(`image/app/${name}`))).toEqual(["700", "755"]);
    expect(readlinkSync(folder.path("image/app/run"))).toBe("bin/run");
    folder.settled();
  });

  test("an archive neither writes through a link in its folder nor replaces one", () => {
    const folder = image({ "main.tf": release("one"), "image/elsewhere/.keep": "" });
    mkdirSync(folder.path("image/app"));
    symlinkSync("../elsewhere", folder.path("image/app/lib"));
    tar(folder, "one", { "v/lib/a": "" });
    expect(folder.failedApply()).toContain("A link is in the way");
    expect(folder.list("image/elsewhere")).toEqual([".keep"]);
  });
}
