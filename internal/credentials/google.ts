// Whose credentials reach Google. Its library exchanges them for tokens, but cairn finds them: the library's own search
// reads the process's environment.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type {
  AuthClient,
  ExternalAccountClientOptions,
  IdentityPoolClientOptions,
  JWTInput,
} from "google-auth-library";
import { causeOf } from "../diagnostics/diagnostic.ts";
import { homeFolder, type RunEnvironment } from "../platform/environment.ts";
import { HttpFailure, type Headers } from "../platform/http/request.ts";
import { isJsonObject, type JsonObject } from "../values/encodings/json-text.ts";
import { withSubjectSource } from "./google-federation.ts";
import { fileText, jsonIn, renewing, textAt, TokenClient } from "./sources.ts";

/** With none of the first two, the application default credentials are used. */
export interface GoogleSettings {
  readonly accessToken?: string;
  /** A credentials file's path, or its content. */
  readonly credentials?: string;
  /** The address of a service account to act as. */
  readonly impersonate?: string;
  readonly delegates?: readonly string[];
  readonly universeDomain?: string;
}

type Library = typeof import("google-auth-library");

const SCOPES = ["https://www.googleapis.com/auth/cloud-platform"];
const TOKEN_URL = "https://oauth2.googleapis.com/token";
const METADATA_HOST = "169.254.169.254";

/** Gives the headers of a request, with a token that is still valid. Rejects with `HttpFailure` if a server is away. */
export function googleAuthorization(settings: GoogleSettings, run: RunEnvironment): () => Promise<Headers> {
  const { accessToken, impersonate } = settings;
  const project = run.environment.GOOGLE_CLOUD_QUOTA_PROJECT;
  const quota: Headers = project ? { "x-goog-user-project": project } : {};
  if (accessToken && !impersonate) return async () => ({ authorization: `Bearer ${accessToken.trim()}`, ...quota });

  const http = new TokenClient(run);
  const client = renewing(async () => {
    const clients = new Clients(await import("google-auth-library"), http, run, settings.universeDomain);
    const own = clients.own(settings);
    return { value: impersonate ? clients.impersonated(own, impersonate, settings.delegates) : own, expires: NaN };
  });
  return async () => {
    const headers = await http.serve(async () => (await client()).getRequestHeaders());
    return { ...Object.fromEntries(headers), ...quota };
  };
}

class Clients {
  constructor(
    private readonly library: Library,
    private readonly http: TokenClient,
    private readonly run: RunEnvironment,
    private readonly universeDomain: string | undefined,
  ) {}

  own({ accessToken, credentials }: GoogleSettings): AuthClient {
    const { run } = this;
    if (accessToken) {
      return new this.library.OAuth2Client({ ...this.#options(), credentials: { access_token: accessToken.trim() } });
    }
    if (credentials?.trim().startsWith("{")) return this.#ofFile(jsonIn(credentials), "credentials");
    const read = (path: string, what: string): AuthClient => this.#ofFile(jsonIn(fileText(path, what, run)), what);
    if (credentials) return read(credentials, "credentials");
    const { GOOGLE_APPLICATION_CREDENTIALS: named, CLOUDSDK_CONFIG: gcloud } = run.environment;
    if (named) return read(named, "GOOGLE_APPLICATION_CREDENTIALS");
    const folder = gcloud ? resolve(run.directory, gcloud) : join(homeFolder(run), ".config", "gcloud");
    const login = join(folder, "application_default_credentials.json");
    return existsSync(login) ? read(login, login) : this.#ofMachine();
  }

  impersonated(sourceClient: AuthClient, targetPrincipal: string, delegates: readonly string[] = []): AuthClient {
    const full = (name: string): string => (name.includes("/") ? name : `projects/-/serviceAccounts/${name}`);
    const options = { sourceClient, targetPrincipal, delegates: delegates.map(full), targetScopes: SCOPES };
    return new this.library.Impersonated(options);
  }

  #ofFile(file: JsonObject | undefined, what: string): AuthClient {
    if (!file) throw new Error(`The Google credentials of ${what} are not a JSON object`);
    const type = textAt(file, "type");
    if (type === "impersonated_service_account") {
      const source = isJsonObject(file.source_credentials) ? file.source_credentials : undefined;
      const url = textAt(file, "service_account_impersonation_url") ?? "";
      const target = /([^/]+):generateAccessToken$/.exec(url)?.[1];
      if (!target) throw new Error(`The Google credentials of ${what} have no service_account_impersonation_url`);
      const delegates = Array.isArray(file.delegates) ? file.delegates.map(String) : [];
      const client = this.impersonated(this.#ofFile(source, what), target, delegates);
      return Object.assign(client, { quotaProjectId: textAt(file, "quota_project_id") });
    }
    if (type === "external_account") return this.#federated(file);
    if (!["service_account", "authorized_user", "external_account_authorized_user"].includes(type ?? "")) {
      throw new Error(`The Google credentials of ${what} have the type "${type ?? ""}", which cairn does not support`);
    }
    const auth = new this.library.GoogleAuth({ scopes: SCOPES });
    return auth.fromJSON(file as JWTInput, this.#options(textAt(file, "token_uri")));
  }

  #federated(file: JsonObject): AuthClient {
    const options = { ...withSubjectSource(file, this.run), ...this.#options() } as ExternalAccountClientOptions;
    const { AwsClient, IdentityPoolClient } = this.library;
    const client =
      "aws_security_credentials_supplier" in options
        ? new AwsClient(options)
        : new IdentityPoolClient(options as IdentityPoolClientOptions);
    // The library would make this one exchange with a client of its own, past the run's proxy and authorities.
    Object.assign(client["stsCredential"], { transporter: client.transporter });
    return client;
  }

  #ofMachine(): AuthClient {
    const host = this.run.environment.GCE_METADATA_HOST || METADATA_HOST;
    const url = `http://${host}/computeMetadata/v1/instance/service-accounts/default/token`;
    const http = TokenClient.direct(this.run, { retries: 1, timeout: 3000 });
    let hasAnswered = false;
    const client = new this.library.OAuth2Client({ ...this.#options(), eagerRefreshThresholdMillis: 60_000 });
    client.refreshHandler = async () => {
      const text = await http.text(url, { headers: { "metadata-flavor": "Google" } }).catch((error: unknown) => {
        // On a machine that is not Google's, no later try will do better.
        if (hasAnswered && error instanceof HttpFailure) throw error;
        throw new Error(
          `No Google credentials were found, and the machine has none: ${causeOf(error)}. ` +
            'Run "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS',
        );
      });
      hasAnswered = true;
      const answer = jsonIn(text);
      const expiry = Date.now() + 1000 * Number(textAt(answer, "expires_in"));
      return { access_token: textAt(answer, "access_token") ?? "", expiry_date: expiry };
    };
    return client;
  }

  /** The library passes over a file's `token_uri`, which is how a private network names its own way to Google. */
  #options(tokenUrl = TOKEN_URL): { transporterOptions: object; universeDomain?: string } {
    const fetchImplementation = async (url: URL, { method, headers, body }: RequestInit): Promise<Response> => {
      const sent = new Request(url, { method, headers, body });
      const call = { method, headers: Object.fromEntries(sent.headers), body: body ? await sent.text() : undefined };
      const { status, text, ...answer } = await this.http.send(url.href === TOKEN_URL ? tokenUrl : url, call);
      return new Response(text || null, { status, headers: { "content-type": answer.headers["content-type"] ?? "" } });
    };
    const { universeDomain } = this;
    // `http` has its own retries.
    return {
      transporterOptions: { fetchImplementation, retryConfig: { retry: 0 } },
      ...(universeDomain && { universeDomain }),
    };
  }
}
