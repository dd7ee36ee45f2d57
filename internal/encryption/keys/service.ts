// What the key services with a JSON API have in common.
import { jsonIn, successful, type TokenClient } from "../../credentials/sources.ts";
import type { Headers } from "../../platform/http/request.ts";
import type { Options } from "../../state/backends/options.ts";
import { stringifyJson, type JsonObject } from "../../values/encodings/json-text.ts";

export async function post(client: TokenClient, url: string, headers: Headers, body: JsonObject): Promise<JsonObject> {
  const call = {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: stringifyJson(body),
  };
  const answer = jsonIn(successful(await client.send(url, call)));
  if (!answer) throw new Error("The service's answer is not JSON");
  return answer;
}

/** Without a slash at its end. */
export function serviceUrl(address: string, name: string): string {
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) throw new Error(`${name} must be an https:// address`);
  return address.replace(/\/+$/, "");
}

/** Slashes stay as they are. */
export const inPath = (name: string): string => name.split("/").filter(Boolean).map(encodeURIComponent).join("/");

export function base64Argument(options: Options, name: string): string | undefined {
  const text = options.text(name);
  if (text === undefined || Buffer.from(text, "base64").toString("base64") === text) return text;
  throw new Error(`${name} must be in Base64. Write it as base64encode("...")`);
}
