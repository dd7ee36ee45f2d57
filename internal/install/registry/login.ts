// Getting a host's token from its user: through the login protocol (OAuth 2.0 with PKCE), or pasted from its web page.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { hasCode } from "../../platform/files/durable.ts";
import { field, listField, textField, textsField } from "../documents.ts";
import { Refusal } from "../failure.ts";
import type { Installation } from "../installation.ts";
import { resolveUrl } from "./web.ts";

/** Asks without showing what is typed. */
export type AskSecret = (question: string) => Promise<string | undefined>;

const ANY_PORT = [1024, 65535];

export async function obtainToken(host: string, installation: Installation, ask: AskSecret): Promise<string> {
  const { services, base } = await installation.web.discover(host);
  const login = services.get("login.v1");
  if (login !== undefined) return authorize(login, base, installation);
  if (services.has("tfe.v2")) return pastedToken(host, installation, ask);
  const advice = "Put a token in a credentials block of the CLI configuration, or in TF_TOKEN_<host>.";
  throw new Refusal("The host has no login", `${host} offers neither login.v1 nor tfe.v2. ${advice}`);
}

async function pastedToken(host: string, { web, reporter }: Installation, ask: AskSecret): Promise<string> {
  reporter.note(`Create a token on this page:\n\n  https://${host}/app/settings/tokens\n`);
  const token = (await ask(`Token for ${host}: `))?.trim();
  if (!token) throw new Refusal("No token was given", "Paste it at the prompt, or pipe it in.");
  const account = await web.askWith(new URL("account/details", await web.service(host, "tfe.v2")), {
    authorization: `Bearer ${token}`,
  });
  const user = textField(field(field(account.json(), "data"), "attributes"), "username");
  reporter.note(`The token is that of ${user ?? "an unnamed user"}.`);
  return token;
}

async function authorize(login: unknown, base: URL, { web, reporter, signal }: Installation): Promise<string> {
  const [client, authz, tokenAddress] = ["client", "authz", "token"].map((name) => textField(login, name));
  const grants = textsField(login, "grant_types");
  if (!client || !authz || !tokenAddress || (grants.length > 0 && !grants.includes("authz_code")))
    throw new Refusal(
      "Unsupported login",
      "cairn needs a client, authz and token in login.v1, and the grant type authz_code.",
    );
  const [verifier, state] = [randomBytes(32).toString("base64url"), randomBytes(16).toString("base64url")];
  const server = createServer();
  try {
    const shared = { client_id: client, redirect_uri: `http://localhost:${await listen(server, login)}/login` };
    const page = resolveUrl(authz, base);
    const challenge = createHash("sha256").update(verifier).digest("base64url");
    const scope = textsField(login, "scopes").join(" ");
    const query = { ...shared, response_type: "code", state, code_challenge: challenge, code_challenge_method: "S256" };
    for (const [name, value] of Object.entries(scope ? { ...query, scope } : query)) page.searchParams.set(name, value);
    reporter.note(`Open this page in a browser on this machine, and log in:\n\n  ${page.href}\n`);
    const code = await grantedCode(server, state, signal);
    const form = { ...shared, grant_type: "authorization_code", code, code_verifier: verifier };
    const token = textField((await web.post(resolveUrl(tokenAddress, base), form)).json(), "access_token");
    if (!token) throw new Refusal("Login failed", "The server's answer holds no access_token.");
    return token;
  } finally {
    server.close().closeAllConnections();
  }
}

/** On the first free port of those that the host redirects to. */
async function listen(server: Server, login: unknown): Promise<number> {
  const ports = listField(login, "ports");
  const [first = 0, last = 0] = (ports.length === 2 ? ports : ANY_PORT).map(Number);
  for (let port = Math.max(first, 1024); port <= Math.min(last, 65535); port++) {
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      return port;
    } catch (error) {
      if (!hasCode(error, "EADDRINUSE")) throw error;
    }
  }
  throw new Refusal("Login failed", `No port from ${first} to ${last} is free for the browser to come back to.`);
}

/** A request without this login's `state` comes from some other page, and is passed over. */
function grantedCode(server: Server, state: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(new Refusal("Login cancelled", "The run was interrupted.")));
    server.on("request", ({ url = "" }, response) => {
      const query = new URLSearchParams(url.slice(url.indexOf("?")));
      if (query.get("state") !== state) return void response.writeHead(400).end();
      const code = query.get("code");
      const why = query.get("error_description") ?? query.get("error") ?? "no reason given";
      response.writeHead(200, { "content-type": "text/plain" }).end("You can go back to the terminal.\n", () => {
        if (code) resolve(code);
        else reject(new Refusal("Login failed", `The host refused it: ${why}.`));
      });
    });
  });
}
