// The part of HCP Terraform's documented API that keeps states, and the login protocol, over HTTPS on loopback.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { selfSigned } from "../../internal/providers/plugin/process/certificate.ts";

export const TOKEN = "right-token";
const PAGE_SIZE = 2;
const digest = (algorithm, content, encoding) => createHash(algorithm).update(content).digest(encoding);
const refusal = (status, detail = "") => [status, { errors: [{ status: `${status}`, title: "refused", detail }] }];
const resource = (type, id, attributes, relationships) => ({ data: { type, id, attributes, relationships } });

/** The one organization is `acme`, and its one project `core`. */
export class CloudApi {
  /** By name. `lock` is the reason given for it, and `versions` the texts of its states. */
  workspaces = new Map();
  requests = [];
  services = { "tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/" };
  /** Gets each request as `METHOD path`. A status that it returns replaces the answer, after the work is done. */
  spoil = () => undefined;
  #challenge;

  static async start() {
    const api = new CloudApi();
    const credentials = selfSigned();
    const server = createServer(credentials, (request, response) => void api.#serve(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stop = () => server.close().closeAllConnections();
    return Object.assign(api, { host: `localhost:${server.address().port}`, certificate: credentials.cert, stop });
  }

  add(name, settings) {
    const workspace = { id: `ws-${digest("md5", name, "hex").slice(0, 16)}`, name, mode: "local", ...settings };
    this.workspaces.set(name, { tags: [], bindings: [], versions: [], ...workspace });
    return this.workspaces.get(name);
  }

  async #serve(request, response) {
    const url = new URL(request.url, `https://${this.host}`);
    const call = `${request.method} ${url.pathname.replace("/api/v2", "")}`;
    const body = await text(request);
    this.requests.push(call);
    const allowed = request.headers.authorization === `Bearer ${TOKEN}`;
    const answer = this.#open(call, url, body) ?? (allowed ? this.#route(call, url, body) : refusal(401));
    const spoilt = this.spoil(call);
    const [status, content = "", headers] = spoilt ? refusal(spoilt) : answer;
    const type = call.includes("/.well-known/") || call.includes("/oauth/") ? "json" : "vnd.api+json";
    response.writeHead(status, { "content-type": `application/${type}`, "tfp-api-version": "2.6", ...headers });
    response.end(typeof content === "string" ? content : JSON.stringify(content));
  }

  /** What needs no token. */
  #open(call, { searchParams: query }, body) {
    if (call === "GET /.well-known/terraform.json") return [200, this.services];
    if (call === "GET /ping") return [204];
    if (call === "GET /oauth/authorize") {
      this.#challenge = query.get("code_challenge_method") === "S256" && query.get("code_challenge");
      return [302, "", { location: `${query.get("redirect_uri")}?code=granted&state=${query.get("state")}` }];
    }
    if (call !== "POST /oauth/token") return undefined;
    const form = new URLSearchParams(body);
    const proven = digest("sha256", form.get("code_verifier") ?? "", "base64url") === this.#challenge;
    const granted = proven && form.get("code") === "granted" && form.get("grant_type") === "authorization_code";
    return granted ? [200, { access_token: TOKEN, token_type: "bearer" }] : [400, { error: "invalid_grant" }];
  }

  #route(call, { searchParams: query }, body) {
    const sent = body ? JSON.parse(body) : {};
    if (call === "GET /account/details") return [200, resource("users", "user-1", { username: "deployer" })];
    if (call === "GET /organizations/acme/entitlement-set")
      return [200, resource("entitlement-sets", "org-1", { operations: true, "state-storage": true })];
    if (call === "GET /organizations/acme/projects") {
      const projects = [resource("projects", "prj-core", { name: "core" }).data];
      return [200, this.#page(query.get("filter[names]") === "core" ? projects : [], query)];
    }
    if (call === "GET /organizations/acme/workspaces") return [200, this.#list(query)];
    if (call === "POST /organizations/acme/workspaces") return this.#create(sent.data);
    const [, method, key, rest] = /^(\w+) (?:\/organizations\/acme)?\/workspaces\/([^/]+)(.*)$/.exec(call) ?? [];
    const workspace = [...this.workspaces.values()].find(({ id, name }) => key === id || key === name);
    return workspace ? this.#act(workspace, `${method} ${rest}`.trim(), sent) : refusal(404);
  }

  #page(items, query) {
    const [page, pages] = [Number(query.get("page[number]") ?? 1), Math.max(1, Math.ceil(items.length / PAGE_SIZE))];
    const pagination = { "current-page": page, "next-page": page < pages ? page + 1 : null, "total-pages": pages };
    return { data: items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), meta: { pagination } };
  }

  #list(query) {
    const tags = query.get("search[tags]")?.split(",") ?? [];
    const bindings = [...query].filter(([name]) => /^filter\[tagged\]\[\d+\]\[key\]$/.test(name));
    const isBound = (workspace) => (entry) =>
      workspace.bindings.some(
        ({ key, value }) => key === entry[1] && value === query.get(entry[0].replace("[key]", "[value]")),
      );
    const found = [...this.workspaces.values()].filter(
      (workspace) =>
        workspace.name.includes(query.get("search[name]") ?? "") &&
        tags.every((tag) => workspace.tags.includes(tag)) &&
        bindings.every(isBound(workspace)) &&
        [null, workspace.project].includes(query.get("filter[project][id]")),
    );
    return this.#page(
      found.map((workspace) => this.#describe(workspace).data),
      query,
    );
  }

  #create({ attributes, relationships = {} }) {
    if (this.workspaces.has(attributes.name)) return refusal(422, "Name has already been taken");
    const workspace = this.add(attributes.name, {
      mode: attributes["execution-mode"] ?? "remote",
      tags: relationships.tags?.data.map((tag) => tag.attributes.name) ?? [],
      bindings: relationships["tag-bindings"]?.data.map((binding) => binding.attributes) ?? [],
      project: relationships.project?.data?.id,
    });
    return [201, this.#describe(workspace)];
  }

  #describe({ id, name, mode, tags, lock, versions }) {
    const current = versions.length > 0 ? { type: "state-versions", id: `sv-${versions.length}` } : null;
    const attributes = {
      name,
      "execution-mode": mode,
      operations: mode !== "local",
      locked: lock !== undefined,
      "locked-reason": lock,
      "tag-names": tags,
      "terraform-version": "latest",
      permissions: { "can-force-delete": true },
    };
    return resource("workspaces", id, attributes, { "current-state-version": { data: current } });
  }

  #act(workspace, action, sent) {
    switch (action) {
      case "GET":
      case "PATCH":
        return [200, this.#describe(workspace)];
      case "DELETE":
      case "POST /actions/safe-delete":
        this.workspaces.delete(workspace.name);
        return [204];
      case "POST /actions/lock":
        if (workspace.lock !== undefined) return refusal(409, "The workspace is already locked.");
        workspace.lock = sent.reason ?? sent.data?.attributes?.reason ?? "";
        return [200, this.#describe(workspace)];
      case "POST /actions/unlock":
      case "POST /actions/force-unlock":
        if (workspace.lock === undefined) return refusal(409, "The workspace is already unlocked.");
        workspace.lock = undefined;
        return [200, this.#describe(workspace)];
      case "GET /current-state-version":
        return workspace.versions.length > 0 ? [200, this.#version(workspace)] : refusal(404);
      case "GET /download":
        return [200, workspace.versions.at(-1)];
      case "GET /current-state-version-outputs": {
        const outputs = Object.entries(workspace.outputs ?? {}).map(([name, { type, ...output }]) => ({
          type: "state-version-outputs",
          id: `wsout-${name}`,
          attributes: { name, "detailed-type": type, ...output },
        }));
        return [200, { data: outputs }];
      }
      case "POST /state-versions":
        return this.#store(workspace, sent.data.attributes);
      default:
        return refusal(404);
    }
  }

  #version({ id, versions }) {
    return resource("state-versions", `sv-${versions.length}`, {
      serial: JSON.parse(versions.at(-1)).serial,
      "hosted-state-download-url": `https://${this.host}/api/v2/workspaces/${id}/download`,
    });
  }

  #store(workspace, { serial, md5, lineage, state, force, "json-state-outputs": outputs }) {
    if (state === undefined) return refusal(422, "param is missing or the value is empty: state");
    const content = Buffer.from(state, "base64").toString();
    const [given, latest] = [content, workspace.versions.at(-1)].map((each) => each && JSON.parse(each));
    if (workspace.lock === undefined) return refusal(412, "The workspace must be locked.");
    if (md5 !== digest("md5", content, "hex") || serial !== given.serial || lineage !== given.lineage)
      return refusal(422, "The attributes do not match the state.");
    if (latest && !force && (lineage !== latest.lineage || serial <= latest.serial))
      return refusal(409, "The serial or the lineage does not follow the current state's.");
    workspace.versions.push(content);
    workspace.outputs = outputs && JSON.parse(Buffer.from(outputs, "base64").toString());
    return [201, this.#version(workspace)];
  }
}
