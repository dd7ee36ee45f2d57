// Consul's key-value store and sessions, through its HTTP API.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileText, jsonIn, textAt } from "../../credentials/sources.ts";
import { userPath } from "../../platform/environment.ts";
import { basicAuthorization, type Policy } from "../../platform/http/request.ts";
import { parseJson, stringifyJson, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { asTexts } from "../format/shape.ts";
import { Denied } from "../storage.ts";
import type { Options } from "./options.ts";
import { Service, urlOf, type Answer } from "./service.ts";

const [NOT_FOUND, CONFLICT] = [404, 409];

export interface Entry {
  readonly value: Buffer;
  /** Grows with each write. */
  readonly index: number;
  /** Of the one that has locked the key. */
  readonly session?: string;
}

export class Consul {
  /** The server, and what else tells its store from another that it reaches. */
  readonly host: string;
  readonly scope: string;
  readonly #service: Service;
  readonly #api: string;
  readonly #query: Readonly<Record<string, string | undefined>>;

  constructor(options: Options) {
    const { CONSUL_NAMESPACE, CONSUL_PARTITION, CONSUL_HTTP_TOKEN_FILE: tokenFile } = options.environment;
    const given = options.text("address", "CONSUL_HTTP_ADDR") ?? "127.0.0.1:8500";
    const scheme = options.text("scheme") ?? (options.flag("scheme", "CONSUL_HTTP_SSL") ? "https" : "http");
    // An address that says http:// does not undo a request for TLS.
    const address = given.replace(/^(?:http:\/\/|(?!\w+:\/\/))/, `${scheme}://`);
    if (!/^https?:\/\//.test(address) || !URL.canParse(address)) {
      throw new Error("address must be HOST:PORT, with the scheme http or https. cairn does not support unix://");
    }
    const { origin, host, pathname } = new URL(address);
    this.#api = `${origin}${pathname.replace(/\/$/, "")}/v1/`;
    this.#query = {
      dc: options.text("datacenter"),
      partition: CONSUL_PARTITION || undefined,
      ns: CONSUL_NAMESPACE || undefined,
    };
    this.host = host;
    this.scope = urlOf(origin, "", this.#query).search;

    const token =
      options.text("access_token") ??
      (tokenFile ? fileText(tokenFile, "CONSUL_HTTP_TOKEN_FILE", options) : options.environment.CONSUL_HTTP_TOKEN);
    const [user, ...password] = options.text("http_auth", "CONSUL_HTTP_AUTH")?.split(":") ?? [];
    const headers = {
      ...(token && { "x-consul-token": token }),
      ...(user && basicAuthorization(user, password.join(":"))),
    };
    this.#service = new Service(options, {
      name: "Consul",
      tls: tlsOf(options),
      authorize: async () => headers,
      complaint: ({ bytes }) =>
        textAt(jsonIn(bytes.toString()), "Errors", 0, "What") ?? /^[^<\n]*/.exec(bytes.toString())?.[0],
    });
  }

  async get(key: string): Promise<Entry | undefined> {
    const [entry] = [await this.#read(key, {})].flat();
    if (!entry) return undefined;
    const value = Buffer.from(textAt(entry, "Value") ?? "", "base64");
    return { value, index: Number(textAt(entry, "ModifyIndex")), session: textAt(entry, "Session") };
  }

  /** The keys and folders straight under a prefix, by the rest of their names. A folder's ends with a slash. */
  async names(prefix: string): Promise<string[]> {
    const keys = asTexts(await this.#read(prefix, { keys: "", separator: "/" }), "The list of keys");
    return keys.map((key) => key.slice(prefix.length));
  }

  async put(key: string, body: Buffer): Promise<void> {
    await this.#service.send({ method: "PUT", url: this.#keyUrl(key), body });
  }

  async delete(key: string): Promise<void> {
    await this.#service.send({ method: "DELETE", url: this.#keyUrl(key) });
  }

  /** Does all or nothing. Gives the index of the last write, or nothing if a condition did not hold. */
  async transact(...operations: readonly JsonObject[]): Promise<{ index: number } | undefined> {
    const answer = await this.#command(
      "txn",
      operations.map((KV) => ({ KV })),
      CONFLICT,
    );
    const text = answer.bytes.toString();
    if (/permission denied/i.test(text)) throw new Denied(this.#service.refusal(answer).message);
    if (!answer.ok) return undefined;
    const results = [jsonIn(text)?.Results].flat();
    return { index: Number(textAt(results.at(-1), "KV", "ModifyIndex")) };
  }

  async createSession(settings: JsonObject): Promise<string> {
    const id = textAt(jsonIn((await this.#command("session/create", settings)).bytes.toString()), "ID");
    if (!id) throw new Error("Consul gave no session");
    return id;
  }

  /** False if it has ended. */
  async renewSession(id: string): Promise<boolean> {
    return (await this.#command(`session/renew/${id}`, undefined, NOT_FOUND)).ok;
  }

  async destroySession(id: string): Promise<void> {
    await this.#command(`session/destroy/${id}`, undefined);
  }

  #command(path: string, json: Json | undefined, ...expected: number[]): Promise<Answer> {
    const body = json === undefined ? "" : stringifyJson(json);
    return this.#service.send({ method: "PUT", url: urlOf(this.#api, path, this.#query), body }, ...expected);
  }

  async #read(key: string, query: Readonly<Record<string, string>>): Promise<Json | undefined> {
    const url = this.#keyUrl(key, { ...query, consistent: "" });
    const answer = await this.#service.send({ method: "GET", url }, NOT_FOUND);
    // Another server's 404 must not pass for a state that does not exist.
    if (!answer.headers["x-consul-index"]) throw new Error(`The server at ${this.host} does not answer as Consul does`);
    return answer.ok ? parseJson(answer.bytes.toString()) : undefined;
  }

  #keyUrl(key: string, query?: Readonly<Record<string, string>>): URL {
    return urlOf(this.#api, `kv/${key.split("/").map(encodeURIComponent).join("/")}`, { ...this.#query, ...query });
  }
}

function tlsOf(options: Options): Policy["tls"] {
  const { CONSUL_CAPATH, CONSUL_TLS_SERVER_NAME, CONSUL_HTTP_SSL_VERIFY = "" } = options.environment;
  const file = (name: string, variable: string): string | undefined => {
    const path = options.text(name, variable);
    return path && fileText(path, name, options);
  };
  const inFolder = (folder: string): string[] =>
    readdirSync(userPath(folder, options)).map((name) => fileText(join(folder, name), "CONSUL_CAPATH", options));
  const [cert, key] = [file("cert_file", "CONSUL_CLIENT_CERT"), file("key_file", "CONSUL_CLIENT_KEY")];
  if (!cert !== !key) throw new Error("cert_file and key_file go together");
  return {
    ca: file("ca_file", "CONSUL_CACERT") ?? (CONSUL_CAPATH ? inFolder(CONSUL_CAPATH) : undefined),
    cert,
    key,
    servername: CONSUL_TLS_SERVER_NAME,
    rejectUnauthorized: !/^(?:0|f|false)$/i.test(CONSUL_HTTP_SSL_VERIFY),
  };
}
