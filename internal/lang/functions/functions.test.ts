// What recorded answers cannot show: messages, limits, and the functions that depend on the run or the machine.
import { constants, generateKeyPairSync, createPublicKey, publicEncrypt } from "node:crypto";
import { symlinkSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { compareSync } from "bcryptjs";
import fc from "fast-check";
import ssh2 from "ssh2";
import { describe, expect, test } from "vitest";
import { answerOf, evaluateText, SCOPE } from "../../../testdata/functions/answers.js";
import { Folder } from "../../../testdata/harness.js";
import { quote } from "../../addresses/quote.ts";
import { gzip } from "./encodings/gzip/gzip.ts";

const scopeWith = (context) => ({ ...SCOPE, functions: { ...SCOPE.functions, ...context } });
const errorOf = (text: string, scope = SCOPE) =>
  evaluateText(text, scope)
    .errors.map(({ detail }) => detail)
    .join("\n");

describe("messages", () => {
  test.each([
    ['cidrsubnet("10.0.0.0/16", 4, 16)', 'Argument 3 of cidrsubnet: "netnum" is 16; there is no such subnet'],
    ['join(",", ["a", null])', "Argument 2 of join: lists[1] is null"],
    ["lookup({})", "lookup(map, key, [default]) takes at least 2 arguments"],
    ['yamldecode("a: 1\\nb: c: d")', "not valid YAML at line 2"],
    ['csvdecode("a,b\\n1")', "line 2 does not have as many fields"],
    ['csvdecode("a;b\\n1,5;2")', "separated by commas"],
    ['jsondecode("\\ufeff{}")', "byte order mark"],
    ['templatefile("templates/greeting.tftpl", { nmae = 1 })', 'greeting.tftpl:1: the template uses "name"'],
    ["lenght([])", 'Did you mean "length"?'],
  ])("%s says what is wrong", (text, message) => {
    expect(errorOf(text)).toContain(message);
  });

  const FAILING = [
    "tonumber(secret)",
    "file(secret)",
    "jsondecode(secret)",
    'yamldecode("a: *${secret}")',
    'yamldecode("a: |${secret}")',
    'csvdecode("${secret},${secret}")',
    'regex("(${secret}", "")',
    'format("%d", secret)',
    'timeadd(secret, "1h")',
    "lookup({}, secret)",
    "{}[secret]",
    "{ for _ in [1, 2] : secret => 1 }",
    'templatestring("$${${secret}}", {})',
    'templatestring("$${tonumber(a)}", { a = secret })',
    'templatestring("", { "${secret} " = 1 })',
  ];
  test.each(FAILING)("%s gives no secret away", (text) => {
    for (const secrets of ['[sensitive("hunter2")]', 'sensitive(["hunter2"])']) {
      const message = errorOf(`[for secret in ${secrets} : ${text}]`);
      expect(message).not.toBe("");
      expect(message).not.toContain("hunter2");
    }
  });
});

describe("limits", () => {
  const laughs = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
  const MEGABYTE = 'format("%1000000s", "")';

  test.each([
    ["range", "range(1e9)"],
    ["setproduct", "setproduct(range(1000), range(1000), range(1000))"],
    ["a format's width", 'format("%999999999s", "")'],
    ["indent", 'indent(1e9, "a\\nb")'],
    ["replace", `replace(format("%1000s", ""), " ", ${MEGABYTE})`],
    ["replace with a pattern", `replace(format("%1000s", ""), "/ /", ${MEGABYTE})`],
    ["YAML aliases", `yamldecode(${quote(["a0: &a0 x", ...laughs].join("\n"))})`],
    ["YAML nesting", `yamldecode("${"[".repeat(5000)}${"]".repeat(5000)}")`],
    ["JSON nesting", `jsondecode("${"[".repeat(5000)}${"]".repeat(5000)}")`],
  ])("%s stops", (_, text) => {
    expect(errorOf(text)).toContain("limit");
  });

  test("gunzip stops", () => {
    const member = gzip(Buffer.alloc(1_000_000));
    const bomb = Buffer.concat(Array.from({ length: 201 }, () => member)).toString("base64");
    expect(errorOf(`base64gunzip("${bomb}")`)).toContain("limit");
  });

  test("a template that renders itself twice stops, even inside try", () => {
    const { dir } = new Folder({ self: '${try(templatefile("self", {}), templatefile("self", {}))}' });
    expect(errorOf('try(templatefile("self", {}), 1)', scopeWith({ directory: dir }))).toContain("levels deep");
  });
});

test("zlib unpacks whatever gzip packs", () => {
  const pieces = fc.array(fc.tuple(fc.uint8Array({ maxLength: 300, size: "max" }), fc.nat(200)), { maxLength: 8 });
  const inputs = pieces.map((all) => Buffer.concat(all.flatMap(([bytes, times]) => Array(times).fill(bytes))));
  fc.assert(
    fc.property(inputs, (input) => gunzipSync(gzip(input)).equals(input)),
    { seed: 1, numRuns: 50 },
  );
});

describe("during apply", () => {
  const applied = (text: string) =>
    evaluateText(text, scopeWith({ applying: true, planTimestamp: "then" })).value.value;

  test("the time and random values are known", () => {
    expect(applied("timestamp()")).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    expect(applied("uuid()")).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    expect(applied("uuid() == uuid()")).toBe(false);
    expect(applied("plantimestamp()")).toBe("then");
  });

  test("bcrypt gives a hash that verifies", () => {
    const hash = applied('bcrypt("pässword", 4)');
    expect([hash.slice(0, 7), compareSync("pässword", hash)]).toEqual(["$2a$04$", true]);
  });
});

describe("rsadecrypt", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const openSsh = ssh2.utils.generateKeyPairSync("rsa", { bits: 1024 }).private;
  const call = (key, written: string) => {
    const ciphertext = publicEncrypt(
      { key: createPublicKey(key), padding: constants.RSA_PKCS1_PADDING },
      Buffer.from("é"),
    );
    return `rsadecrypt("${ciphertext.toString("base64")}", ${quote(written)})`;
  };

  test.each([
    ["PKCS #1", privateKey, privateKey.export({ type: "pkcs1", format: "pem" })],
    ["PKCS #8", privateKey, privateKey.export({ type: "pkcs8", format: "pem" })],
    ["OpenSSH", ssh2.utils.parseKey(openSsh).getPrivatePEM(), openSsh],
  ])("takes a key in the form of %s", (_, key, written) => {
    expect(answerOf(call(key, written))).toBe('"é" : string');
  });

  test("refuses another key, and never shows a key", () => {
    expect(errorOf(call(privateKey, openSsh))).toContain("not made for this key");
    expect(errorOf(call(privateKey, "hunter2"))).toContain('"privatekey" is a sensitive value');
  });
});

describe("files", () => {
  test("every read is reported with its path and content", () => {
    const reads: string[] = [];
    const { dir } = new Folder({ a: "1", "sub/b": '${filemd5("a")}' });
    const onFileRead = (path: string, content: Buffer) => reads.push(`${path}:${content.length}`);
    answerOf('[file("./a"), templatefile("sub//b", {})]', scopeWith({ directory: dir, onFileRead }));
    expect(reads).toEqual(["a:1", "sub/b:15", "a:1"]);
  });

  test("fileset follows links, but not in a circle, and takes its folder literally", () => {
    const folder = new Folder({ "[top]/a": "", "other/b": "" });
    for (const [name, target] of Object.entries({ link: "../other", loop: ".", broken: "nowhere" })) {
      symlinkSync(target, folder.path(`[top]/${name}`));
    }
    expect(answerOf('fileset("[top]", "**")', scopeWith({ directory: folder.dir }))).toBe(
      '["a", "link/b"] : set(string)',
    );
  });
});

test.each([
  'cidrsubnet("10.0.0.0/24", 2, -1)',
  'cidrsubnet("10.0.0.0/24", -1, 0)',
  'timecmp("2030-01-01T1:00:00Z", "2030-01-01T01:00:00Z")',
  'regex("(?P<a>x)|(?P<a>y)", "y")',
  'textencodebase64("a", "IBM037")',
])("%s is refused, though OpenTofu gives it a value", (text) => {
  expect(answerOf(text)).toBe("refused");
});
