// An external key provider (`keys`) and an external method (`encrypt`, `decrypt`), as OpenTofu's manual describes them.
import { appendFileSync, readFileSync } from "node:fs";

const [, , role] = process.argv;
const magic = role === "keys" ? "OpenTofu-External-Key-Provider" : "OpenTofu-External-Encryption-Method";
console.log(JSON.stringify({ magic, version: 1 }));
const input = JSON.parse(readFileSync(0, "utf8"));
appendFileSync("calls.log", `${role}\n`);

if (role === "keys") {
  const keyOf = (seed) => Buffer.alloc(32, seed).toString("base64");
  const [seed, stored] = [process.pid % 251, input?.external_data?.seed];
  const keys = { encryption_key: keyOf(seed), decryption_key: stored === undefined ? undefined : keyOf(stored) };
  console.log(JSON.stringify({ keys, meta: { external_data: { seed } } }));
} else {
  const key = Buffer.from(input.key, "base64");
  const payload = Buffer.from(input.payload, "base64").map((byte, at) => byte ^ key[at % key.length]);
  console.log(JSON.stringify({ payload: payload.toString("base64") }));
}
