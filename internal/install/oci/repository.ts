// Reads one repository of an OCI registry, by the Distribution specification and Docker's token protocol.
import { createHash } from "node:crypto";
import { basicAuthorization, type Headers, type Request } from "../../platform/http/request.ts";
import { listField, textField, textsField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import type { Installation } from "../installation.ts";
import { invalidAnswer, pageOf, resolveUrl, type Page } from "../registry/web.ts";
import { loginFor } from "./credentials.ts";

const STEP = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const ADDRESS = new RegExp(`^([\\w.-]+(?::\\d+)?)/(${STEP}(?:/${STEP})*)$`);
export const TAG = /^\w[\w.-]{0,127}$/;
export const DIGEST = /^(?:sha256:[\da-f]{64}|sha512:[\da-f]{128})$/;

const MANIFEST_TYPES = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json";
const [UNAUTHORIZED, NOT_FOUND] = [401, 404];
const MOST_PAGES = 1000;

/** A zip file. Whoever downloads it must compare it with its digest. */
export interface Layer {
  readonly request: Request;
  readonly digest: string;
}

export class Repository {
  readonly #host: string;
  readonly #name: string;
  readonly #base: URL;
  #authorization: Headers = {};

  constructor(
    readonly address: string,
    private readonly installation: Installation,
  ) {
    const [, host, name] = ADDRESS.exec(address) ?? [];
    if (!host || !name) {
      const detail = "Name it by its registry and a path in lower case, as in example.com/team/network.";
      throw new Refusal("Invalid OCI repository", detail);
    }
    [this.#host, this.#name] = [host, name];
    this.#base = resolveUrl(`https://${host === "docker.io" ? "registry-1.docker.io" : host}/v2/${name}/`);
  }

  /** Nothing if there is no such repository. */
  async tags(): Promise<string[] | undefined> {
    const pages: Page[] = [];
    for (let url = new URL("tags/list", this.#base); pages.length < MOST_PAGES;) {
      const page = await this.#get(url, "application/json");
      if (!page) return undefined;
      pages.push(page);
      const next = /<([^>]+)>\s*;\s*rel="?next/.exec(String(page.headers.link))?.[1];
      if (next === undefined) return pages.flatMap((each) => textsField(each.json(), "tags"));
      url = resolveUrl(next, page.url);
    }
    throw new Refusal("Download failed", `${this.address} has more than ${MOST_PAGES} pages of tags.`);
  }

  /** `reference` is a valid tag or digest. Nothing if the repository lacks it. */
  async manifest(reference: string, artifactType: string): Promise<Page | undefined> {
    const page = await this.#get(new URL(`manifests/${reference}`, this.#base), MANIFEST_TYPES);
    if (!page) return undefined;
    const promised = [reference, String(page.headers["docker-content-digest"])].find((text) => DIGEST.test(text));
    const [algorithm, hex] = promised?.split(":") ?? [];
    if (algorithm && createHash(algorithm).update(page.bytes).digest("hex") !== hex)
      throw invalidAnswer(page, `does not have the digest ${promised}`);
    const type = textField(page.json(), "artifactType");
    if (type !== artifactType) throw invalidAnswer(page, `has the artifactType ${type ?? "none"}, not ${artifactType}`);
    return page;
  }

  zipOf(manifest: Page): Layer {
    const zips = listField(manifest.json(), "layers").filter(
      (layer) => textField(layer, "mediaType") === "archive/zip",
    );
    if (zips.length !== 1) throw invalidAnswer(manifest, "must have exactly one layer of the type archive/zip");
    const digest = digestOf(zips[0], manifest);
    return { request: this.#request(new URL(`blobs/${digest}`, this.#base), "*/*"), digest };
  }

  /** Registries send a download on to a store, which must not see the login. */
  #request(url: URL, accept: string): Request {
    return { url, headers: (hop) => ({ accept, ...(hop.origin === this.#base.origin && this.#authorization) }) };
  }

  /** The second login is for an access token that turns out to have expired. */
  async #get(url: URL, accept: string, logins = 2): Promise<Page | undefined> {
    const answer = await this.installation.web.exchange(this.#request(url, accept), async (response) => {
      const challenged = response.status === UNAUTHORIZED && response.url.origin === this.#base.origin;
      if (challenged && logins > 0) return response.headers["www-authenticate"] ?? "";
      return response.status === NOT_FOUND ? undefined : pageOf(response);
    });
    if (typeof answer !== "string") return answer;
    this.#authorization = await this.#answer(answer);
    return this.#get(url, accept, logins - 1);
  }

  async #answer(challenge: string): Promise<Headers> {
    const { web } = this.installation;
    const login = await loginFor(this.#host, this.#name, this.installation);
    const basic = login && "password" in login ? basicAuthorization(login.username, login.password) : {};
    if (!/^bearer\s/i.test(challenge)) return basic;
    const tokens = login && "refreshToken" in login ? login : undefined;
    if (tokens?.accessToken && !this.#authorization.authorization) return bearer(tokens.accessToken);

    const parameter = (name: string): string | undefined =>
      new RegExp(`[\\s,]${name}=(?:"([^"]*)"|([^\\s,]*))`, "i").exec(challenge)?.slice(1).join("");
    const realm = resolveUrl(parameter("realm") ?? "", this.#base);
    if (realm.protocol !== "https:")
      throw new Refusal("Download failed", `${this.#host} names a token service that is not encrypted.`);
    const service = parameter("service");
    const wanted = { ...(service && { service }), scope: parameter("scope") ?? `repository:${this.#name}:pull` };
    const page = await (tokens
      ? web.post(realm, {
          ...wanted,
          grant_type: "refresh_token",
          refresh_token: tokens.refreshToken,
          client_id: "cairn",
        })
      : web.askWith(withQuery(realm, wanted), basic));
    const token = textField(page.json(), "token") ?? textField(page.json(), "access_token");
    if (!token) throw invalidAnswer(page, "gave no token");
    return bearer(token);
  }
}

const bearer = (token: string): Headers => ({ authorization: `Bearer ${token}` });

function withQuery(url: URL, query: Readonly<Record<string, string>>): URL {
  const longer = new URL(url);
  for (const [name, value] of Object.entries(query)) longer.searchParams.set(name, value);
  return longer;
}

/** Of an entry in a manifest's `layers` or `manifests`. */
export function digestOf(descriptor: unknown, manifest: Page): string {
  const digest = textField(descriptor, "digest") ?? "";
  if (!DIGEST.test(digest)) throw invalidAnswer(manifest, "has an entry without a SHA-256 or SHA-512 digest");
  return digest;
}
