// One state behind a URL: GET reads it, POST writes it, and LOCK and UNLOCK guard it if the server has those.
import { createHash } from "node:crypto";
import { sha256 } from "../../platform/files/digest.ts";
import { basicAuthorization, bytesOf, describeStatus, HttpClient, publicUrl } from "../../platform/http/request.ts";
import type { Headers } from "../../platform/http/request.ts";
import { DEFAULT_WORKSPACE } from "../backend.ts";
import { parseLockInfo } from "../lock.ts";
import { LARGEST_SNAPSHOT } from "../size.ts";
import { LockLost, NO_LOCK, type Busy, type Held, type LockInfo, type Slot, type Storage } from "../storage.ts";
import type { Options } from "./options.ts";

const TIMEOUT = 120_000;
const LOCKED = [409, 423];
const RESERVED_HEADERS = ["content-type", "content-md5", "content-length"];

interface Answer {
  readonly status: number;
  readonly text: string;
}

export function httpStorage(options: Options): Storage {
  const settings = readSettings(options);
  return {
    workspaces: async () => [],
    slot(workspace) {
      if (workspace !== DEFAULT_WORKSPACE) throw new Error("The http backend has only the default workspace");
      return new Endpoint(settings);
    },
  };
}

interface Call {
  readonly url: URL;
  readonly method: string;
}

interface Settings {
  readonly update: Call;
  readonly lock?: Call;
  readonly unlock?: Call;
  readonly headers: Headers;
  readonly client: HttpClient;
}

function readSettings(options: Options): Settings {
  const variable = (name: string): string => `TF_HTTP_${name.toUpperCase()}`;
  const text = (name: string): string | undefined => options.text(name, variable(name));
  const count = (name: string): number | undefined => options.count(name, variable(name));
  const call = (name: string, address: string, method: string): Call => {
    if (!/^https?:\/\//.test(address) || !URL.canParse(address))
      throw new Error(`${name} must be an HTTP or HTTPS URL`);
    return { url: new URL(address), method };
  };
  const locking = (verb: string): Call | undefined => {
    const address = text(`${verb}_address`);
    return address ? call(`${verb}_address`, address, text(`${verb}_method`) ?? verb.toUpperCase()) : undefined;
  };
  const [username, ca] = [text("username"), text("client_ca_certificate_pem")];
  const [cert, key] = [text("client_certificate_pem"), text("client_private_key_pem")];
  if (!cert !== !key) throw new Error("client_certificate_pem and client_private_key_pem go together");
  const custom = options.textMap("headers").map(([name, value]) => [name.toLowerCase(), value] as const);
  const taken = custom.find(([name]) => RESERVED_HEADERS.includes(name) || (username && name === "authorization"));
  if (taken) throw new Error(`headers cannot set ${taken[0]}, which the backend sets itself`);

  return {
    update: call("address", options.required("address", variable("address")), text("update_method") ?? "POST"),
    lock: locking("lock"),
    unlock: locking("unlock"),
    headers: { ...Object.fromEntries(custom), ...(username && basicAuthorization(username, text("password") ?? "")) },
    client: new HttpClient(options, {
      retries: count("retry_max") ?? 2,
      firstPause: 1000 * (count("retry_wait_min") ?? 1),
      longestPause: 1000 * (count("retry_wait_max") ?? 30),
      timeout: TIMEOUT,
      tls: { ca, cert, key, rejectUnauthorized: !options.flag("skip_cert_verification") },
    }),
  };
}

class Endpoint implements Slot {
  readonly name: string;
  readonly key: string;
  #lockId: string | undefined;

  constructor(private readonly settings: Settings) {
    const { url } = settings.update;
    // A query may tell two states apart, and may as well be a credential.
    const query = url.search && `?${sha256(url.search).slice(0, 8)}`;
    this.name = publicUrl(url) + query;
    this.key = url.pathname + query;
  }

  async read(): Promise<string | undefined> {
    const { status, text } = await this.#send({ url: this.settings.update.url, method: "GET" });
    if (status === 404 || status === 204) return undefined;
    expectSuccess(status);
    // Several servers answer so for a state that they do not have yet.
    return text === "" ? undefined : text;
  }

  async write(text: string): Promise<void> {
    const { status } = await this.#send(this.#underLock(this.settings.update.method), text);
    if (this.#lockId && LOCKED.includes(status)) throw new LockLost(`the server ${describeStatus(status)} to a write`);
    expectSuccess(status);
  }

  async remove(): Promise<void> {
    expectSuccess((await this.#send(this.#underLock("DELETE"))).status);
  }

  async lock(info: LockInfo): Promise<Held | Busy> {
    const { lock, unlock } = this.settings;
    if (!lock) return NO_LOCK;
    const { status, text } = await this.#send(lock, JSON.stringify(info));
    const holder = LOCKED.includes(status) ? parseLockInfo(text) : undefined;
    // When an answer is lost, the retry finds this run's own lock.
    if (holder && holder.ID !== info.ID) return { kind: "busy", holder, endsWithHolder: false };
    if (!holder) expectSuccess(status);
    this.#lockId = info.ID;
    const release = async (): Promise<void> => {
      if (unlock) expectSuccess((await this.#send(unlock, JSON.stringify(info))).status);
    };
    // The protocol has no way to ask about a lock. Each write names it, and the server judges.
    return { kind: "held", verify: async () => {}, release };
  }

  async forceUnlock(id: string): Promise<void> {
    const { unlock } = this.settings;
    if (!unlock) throw new Error("The backend has no unlock_address");
    expectSuccess((await this.#send(unlock, JSON.stringify({ ID: id }))).status);
  }

  #underLock(method: string): Call {
    const url = new URL(this.settings.update.url);
    if (this.#lockId) url.search += `${url.search && "&"}ID=${this.#lockId}`;
    return { url, method };
  }

  #send({ url, method }: Call, body?: string): Promise<Answer> {
    const { headers: configured, client } = this.settings;
    const described: Headers =
      body === undefined
        ? {}
        : { "content-type": "application/json", "content-md5": createHash("md5").update(body).digest("base64") };
    const headers = (hop: URL): Headers => ({ ...(hop.origin === url.origin && configured), ...described });
    return client.exchange({ url, method, body, headers }, async (response) => ({
      status: response.status,
      text: (await bytesOf(response, LARGEST_SNAPSHOT)).toString(),
    }));
  }
}

function expectSuccess(status: number): void {
  if (status >= 200 && status < 300) return;
  const hint = status === 401 || status === 403 ? ". Check the backend's credentials" : "";
  throw new Error(`The server ${describeStatus(status)}${hint}`);
}
