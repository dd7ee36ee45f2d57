// Whose credentials reach Azure. Its library signs an application in to Entra ID. The CLI and a managed identity are
// asked directly, since for those the library takes the process's environment, and keeps one answer for all runs.
import type { TokenCredential, TokenCredentialOptions } from "@azure/identity";
import { causeOf } from "../diagnostics/diagnostic.ts";
import type { AzureCloud } from "./azure-cloud.ts";
import { managedIdentityToken } from "./azure-managed-identity.ts";
import { pemOfPkcs12 } from "./pkcs12.ts";
import { fileBytes, fileText, jsonIn, programOutput, renewing, textAt, TokenClient } from "./sources.ts";
import type { Arguments, Expiring } from "./sources.ts";

type Library = typeof import("@azure/identity");
type Source = (resource: string) => Promise<Expiring<string>>;
type SignIn = (
  library: Library,
  tenant: string,
  client: string,
  options: TokenCredentialOptions,
) => Promise<TokenCredential>;

/**
 * Gives a token that is still valid for a resource such as `https://vault.azure.net`. It uses the first way that is set
 * up completely, in OpenTofu's order, and no other if that one fails. Rejects with `HttpFailure` if a server is away.
 */
export function azureTokens(args: Arguments, cloud: AzureCloud): (resource: string) => Promise<string> {
  const source = sourceOf(args, cloud);
  const tokens = new Map<string, () => Promise<string>>();
  return (resource) => {
    const token = tokens.get(resource) ?? renewing(() => source(resource));
    tokens.set(resource, token);
    return token();
  };
}

/** The one that is named, or else the one that the CLI has selected. */
export async function azureSubscription(args: Arguments): Promise<string> {
  const id =
    args.text("subscription_id", "ARM_SUBSCRIPTION_ID") ??
    (usesCli(args) ? textAt(await az(args, "account", "show").catch(() => undefined), "id") : undefined);
  if (!id) throw new Error("subscription_id is required. Set it, or ARM_SUBSCRIPTION_ID");
  return id;
}

const usesCli = (args: Arguments): boolean =>
  !args.text("use_cli", "ARM_USE_CLI") || args.flag("use_cli", "ARM_USE_CLI");

function sourceOf(args: Arguments, cloud: AzureCloud): Source {
  const { environment } = args;
  const http = new TokenClient(args);
  const onAks = args.flag("use_aks_workload_identity", "ARM_USE_AKS_WORKLOAD_IDENTITY");
  const client = textOrFile(args, "client_id") ?? (onAks ? environment.AZURE_CLIENT_ID : undefined);
  const tenant = args.text("tenant_id", "ARM_TENANT_ID") ?? (onAks ? environment.AZURE_TENANT_ID : undefined);
  const signIn = byCertificate(args) ?? bySecret(args) ?? byAssertion(oidcToken(args, http));
  if (signIn && tenant && client) return ofApplication(signIn, tenant, client, cloud, http);
  if (args.flag("use_msi", "ARM_USE_MSI")) return (resource) => managedIdentityToken(resource, client, args);
  const pod = byAssertion(onAks ? tokenFile(environment.AZURE_FEDERATED_TOKEN_FILE, args) : undefined);
  if (pod && tenant && client) return ofApplication(pod, tenant, client, cloud, http);

  const lack =
    (signIn ?? pod)
      ? "The application's credentials need both tenant_id and client_id"
      : "No other Azure credentials are set";
  if (!usesCli(args)) throw new Error(`use_cli is false. ${lack}`);
  return (resource) =>
    cliToken(resource, tenant, args).catch((error: unknown) => {
      throw new Error(`${lack}, and the Azure CLI gave no token. ${causeOf(error)}`);
    });
}

/** `client_id` or `client_id_file_path`, and the like. */
function textOrFile(args: Arguments, name: string): string | undefined {
  const setting = (argument: string): string | undefined => args.text(argument, `ARM_${argument.toUpperCase()}`);
  const [text, path] = [setting(name), setting(`${name}_file_path`)];
  const stored = path && fileText(path, `${name}_file_path`, args);
  if (text && stored && text !== stored) throw new Error(`${name} and the file of ${name}_file_path differ`);
  return text ?? stored;
}

function byCertificate(args: Arguments): SignIn | undefined {
  const path = args.text("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH");
  const encoded = args.text("client_certificate", "ARM_CLIENT_CERTIFICATE");
  const stored = path ? fileBytes(path, "client_certificate_path", args) : undefined;
  const bundle = encoded ? Buffer.from(encoded, "base64") : stored;
  if (!bundle) return undefined;
  if (stored && !stored.equals(bundle)) throw new Error("client_certificate and client_certificate_path differ");
  const password = args.text("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD") ?? "";
  return async (library, tenant, client, options) =>
    new library.ClientCertificateCredential(
      tenant,
      client,
      { certificate: await pemOfPkcs12(bundle, password) },
      options,
    );
}

function bySecret(args: Arguments): SignIn | undefined {
  const secret = textOrFile(args, "client_secret");
  if (!secret) return undefined;
  return async (library, tenant, client, options) =>
    new library.ClientSecretCredential(tenant, client, secret, options);
}

function byAssertion(token: (() => Promise<string>) | undefined): SignIn | undefined {
  if (!token) return undefined;
  return async (library, tenant, client, options) =>
    new library.ClientAssertionCredential(tenant, client, token, options);
}

/** Read each time, since a cluster replaces the file before its token expires. */
function tokenFile(path: string | undefined, args: Arguments): (() => Promise<string>) | undefined {
  return path ? async () => fileText(path, "oidc_token_file_path or AZURE_FEDERATED_TOKEN_FILE", args) : undefined;
}

/** A token that is given, or else one from GitHub Actions or Azure Pipelines. */
function oidcToken(args: Arguments, http: TokenClient): (() => Promise<string>) | undefined {
  if (!args.flag("use_oidc", "ARM_USE_OIDC")) return undefined;
  const given = args.text("oidc_token", "ARM_OIDC_TOKEN");
  if (given) return async () => given;
  const path = args.text("oidc_token_file_path", "ARM_OIDC_TOKEN_FILE_PATH", "AZURE_FEDERATED_TOKEN_FILE");
  if (path) return tokenFile(path, args);
  const address = args.text(
    "oidc_request_url",
    "ARM_OIDC_REQUEST_URL",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "SYSTEM_OIDCREQUESTURI",
  );
  const bearer = args.text(
    "oidc_request_token",
    "ARM_OIDC_REQUEST_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "SYSTEM_ACCESSTOKEN",
  );
  if (!address || !bearer) return undefined;
  if (!URL.canParse(address)) throw new Error("oidc_request_url must be a URL");
  const connection =
    args.text("ado_pipeline_service_connection_id") ??
    args.text(
      "ado_service_connection_id",
      "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
      "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
      "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
    );
  const url = new URL(address);
  const query = connection
    ? { "api-version": "7.1", serviceConnectionId: connection }
    : { audience: "api://AzureADTokenExchange" };
  for (const [name, value] of Object.entries(query)) if (!url.searchParams.has(name)) url.searchParams.set(name, value);
  const headers = { authorization: `Bearer ${bearer}`, accept: "application/json", "content-type": "application/json" };
  return async () => {
    const answer = jsonIn(await http.text(url, { headers, ...(connection && { method: "POST", body: "" }) }));
    const token = textAt(answer, connection ? "oidcToken" : "value");
    if (!token) throw new Error("The answer of oidc_request_url holds no token");
    return token;
  };
}

function ofApplication(signIn: SignIn, tenant: string, client: string, cloud: AzureCloud, http: TokenClient): Source {
  const options: TokenCredentialOptions & { disableInstanceDiscovery: boolean } = {
    authorityHost: cloud.login,
    // The library would ask the public cloud about every other.
    disableInstanceDiscovery: true,
    retryOptions: { maxRetries: 0 },
    httpClient: {
      async sendRequest(request) {
        const { "accept-encoding": _, ...headers } = request.headers.toJSON();
        const body = typeof request.body === "string" ? request.body : undefined;
        const { status, text } = await http.send(request.url, { method: request.method, headers, body });
        // The library's type for headers is not exported, and it needs none of the answer's.
        for (const name of Object.keys(headers)) request.headers.delete(name);
        return { request, status, headers: request.headers, bodyAsText: text };
      },
    },
  };
  return async (resource) => {
    const credential = await signIn(await import("@azure/identity"), tenant, client, options);
    const answer = await http.serve(() => credential.getToken(`${resource}/.default`));
    if (!answer) throw new Error("Entra ID gave no token");
    return { value: answer.token, expires: answer.expiresOnTimestamp };
  };
}

async function az(args: Arguments, ...words: string[]): Promise<unknown> {
  return jsonIn(await programOutput(["az", ...words, "--output", "json"], args));
}

async function cliToken(resource: string, tenant: string | undefined, args: Arguments): Promise<Expiring<string>> {
  // The CLI refuses to be given both, and a subscription implies its tenant.
  const subscription = args.text("subscription_id", "ARM_SUBSCRIPTION_ID");
  const account = subscription ? ["--subscription", subscription] : tenant ? ["--tenant", tenant] : [];
  const answer = await az(args, "account", "get-access-token", "--resource", resource, ...account);
  const value = textAt(answer, "accessToken");
  if (!value) throw new Error('Run "az login"');
  // Older releases give only the local time.
  const expires = 1000 * Number(textAt(answer, "expires_on")) || Date.parse(textAt(answer, "expiresOn") ?? "");
  return { value, expires };
}
