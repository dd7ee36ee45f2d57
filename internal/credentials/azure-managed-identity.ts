// The token of the machine's own identity. Each kind of host hands it out in its own way, and is known by its variables.
import { dirname, extname } from "node:path";
import type { Headers } from "../platform/http/request.ts";
import { fileText, jsonIn, successful, textAt, TokenClient } from "./sources.ts";
import type { Answer, Arguments, Expiring } from "./sources.ts";

const METADATA_SERVICE = "http://169.254.169.254";
const ARC_KEYS = "/var/opt/azcmagent/tokens";
const METADATA = { metadata: "true" };
const SHORTEST_LIFE = 300_000;

/** `client` picks an identity that a user assigned. */
export async function managedIdentityToken(
  resource: string,
  client: string | undefined,
  args: Arguments,
): Promise<Expiring<string>> {
  const answer = jsonIn(successful(await ask(resource, client, args)));
  const value = textAt(answer, "access_token");
  if (!value) throw new Error("The managed identity's answer holds no token");
  return { value, expires: 1000 * Number(textAt(answer, "expires_on")) || Date.now() + SHORTEST_LIFE };
}

async function ask(resource: string, client: string | undefined, args: Arguments): Promise<Answer> {
  const { IDENTITY_ENDPOINT, IDENTITY_HEADER, IMDS_ENDPOINT, MSI_ENDPOINT, MSI_SECRET } = args.environment;
  const http = TokenClient.direct(args, { timeout: 10_000 });
  const get = (address: string, version: string, headers: Headers, clientField = "client_id"): Promise<Answer> => {
    if (!URL.canParse(address)) throw new Error("The managed identity's endpoint is not a URL");
    const url = new URL(address);
    const query = { "api-version": version, resource, ...(client && { [clientField]: client }) };
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return http.send(url, { headers });
  };
  const named = args.text("msi_endpoint", "ARM_MSI_ENDPOINT");
  if (args.environment.IDENTITY_SERVER_THUMBPRINT) {
    throw new Error("cairn does not support Service Fabric's identity, which IDENTITY_SERVER_THUMBPRINT stands for");
  }
  // App Service, Functions and Container Apps.
  if (IDENTITY_ENDPOINT && IDENTITY_HEADER && (named ?? IDENTITY_ENDPOINT) === IDENTITY_ENDPOINT) {
    return get(IDENTITY_ENDPOINT, "2019-08-01", { "x-identity-header": IDENTITY_HEADER });
  }
  if (named) return get(named, "2018-02-01", METADATA);
  // Machine Learning.
  if (MSI_ENDPOINT && MSI_SECRET) return get(MSI_ENDPOINT, "2017-09-01", { secret: MSI_SECRET }, "clientid");
  if (client && (MSI_ENDPOINT || (IDENTITY_ENDPOINT && IMDS_ENDPOINT))) {
    throw new Error("Cloud Shell and Azure Arc have only one identity, so client_id must not be set");
  }
  // Cloud Shell.
  if (MSI_ENDPOINT) {
    const headers = { ...METADATA, "content-type": "application/x-www-form-urlencoded" };
    return http.send(MSI_ENDPOINT, { method: "POST", headers, body: new URLSearchParams({ resource }).toString() });
  }
  // Azure Arc, which wants to see that the caller can read a file.
  if (IDENTITY_ENDPOINT && IMDS_ENDPOINT) {
    const challenge = await get(IDENTITY_ENDPOINT, "2019-11-01", METADATA);
    const path = /^Basic realm=(.+)$/.exec(challenge.headers["www-authenticate"] ?? "")?.[1];
    if (!path) return challenge;
    if (dirname(path) !== ARC_KEYS || extname(path) !== ".key")
      throw new Error(`Azure Arc names a key outside ${ARC_KEYS}`);
    const authorization = `Basic ${fileText(path, "Azure Arc", args)}`;
    return get(IDENTITY_ENDPOINT, "2019-11-01", { ...METADATA, authorization });
  }
  const service = args.environment.AZURE_POD_IDENTITY_AUTHORITY_HOST || METADATA_SERVICE;
  return get(`${service.replace(/\/$/, "")}/metadata/identity/oauth2/token`, "2018-02-01", METADATA);
}
