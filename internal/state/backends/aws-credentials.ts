// Whose credentials the s3 backend uses. The SDK's own chain has another order than OpenTofu, and so would often find
// other ones. The SDK also looks in the process's environment for whatever it is not given.
import { exec } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import type { STSClientConfig } from "@aws-sdk/client-sts";
import * as providers from "@aws-sdk/credential-providers";
import { loadConfig } from "@smithy/core/config";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import type { RunEnvironment } from "../../platform/environment.ts";
import { secondsIn } from "../../values/duration.ts";
import { recordIn } from "../format/shape.ts";
import { expandPath, type Profiles, type Settings } from "./aws-profiles.ts";
import { isTrue, type Options } from "./options.ts";

type Credentials = ReturnType<typeof providers.fromEnv>;

type WebRole = NonNullable<Parameters<typeof providers.fromTokenFile>[0]>;

export interface Sources {
  readonly options: Options;
  readonly profiles: Profiles;
  /** For the client of the service that hands out roles. */
  readonly sts: STSClientConfig;
  /** For the client of IAM Identity Center. It names no region, since each profile has its own. */
  readonly sso: NonNullable<Parameters<typeof providers.fromSSO>[0]>["clientConfig"];
}

const SSO_ENDPOINTS = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SSO", "AWS_ENDPOINT_URL_SSO_OIDC"];
const LOGIN_VARIABLES = ["HOME", "AWS_LOGIN_CACHE_DIRECTORY", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SIGNIN"];
const PROCESS_FIELDS = ["AccessKeyId", "SecretAccessKey", "SessionToken", "AccountId", "Expiration"];

const OLD_ROLE_ARGUMENTS = [
  "role_arn",
  "session_name",
  "external_id",
  ...["duration_seconds", "policy", "policy_arns", "tags", "transitive_tag_keys"].map((name) => `assume_role_${name}`),
];

export function credentialsOf(sources: Sources): Credentials {
  const { options, sts } = sources;
  for (const name of OLD_ROLE_ARGUMENTS) options.exclusive("assume_role", name);
  const base = webIdentity(options.nested("assume_role_with_web_identity"), sts) ?? ownCredentials(sources);
  const role = options.nested("assume_role");
  if (!role) return options.text("role_arn") ? assumed(options, "assume_role_", base, sts) : base;
  return assumed(role, "", base, sts);
}

/** The backend's keys, its `profile`, the environment's keys, its web identity, and then the environment's profile. */
function ownCredentials(sources: Sources): Credentials {
  const { options, profiles, sts } = sources;
  const configured = fixed(options.text("access_key"), options.text("secret_key"), options.text("token"));
  if (configured) return configured;
  const stray = ["access_key", "secret_key", "token"].find((name) => options.text(name));
  if (stray) throw new Error(`${stray} is set, but access_key and secret_key are not both set`);
  const inherited = options.text("profile")
    ? undefined
    : (environmentKeys(options.environment) ?? environmentIdentity(options, sts));
  return inherited ?? ofProfile(profiles.chosenName, profiles.chosen, sources, []);
}

function fixed(accessKeyId?: string, secretAccessKey?: string, token?: string): Credentials | undefined {
  if (!accessKeyId || !secretAccessKey) return undefined;
  return async () => ({ accessKeyId, secretAccessKey, sessionToken: token || undefined });
}

function environmentKeys(environment: NodeJS.ProcessEnv): Credentials | undefined {
  return fixed(
    environment.AWS_ACCESS_KEY_ID || environment.AWS_ACCESS_KEY,
    environment.AWS_SECRET_ACCESS_KEY || environment.AWS_SECRET_KEY,
    environment.AWS_SESSION_TOKEN,
  );
}

function environmentIdentity(run: RunEnvironment, clientConfig: STSClientConfig): Credentials | undefined {
  const { AWS_WEB_IDENTITY_TOKEN_FILE: path, AWS_ROLE_ARN: roleArn } = run.environment;
  if (!path) return undefined;
  if (!roleArn) throw new Error("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
  return ofTokenFile(path, { roleArn, clientConfig }, run);
}

function ofTokenFile(path: string, role: WebRole, { directory, environment }: RunEnvironment): Credentials {
  const roleSessionName =
    role.roleSessionName || environment.AWS_ROLE_SESSION_NAME || `aws-sdk-js-session-${Date.now()}`;
  return providers.fromTokenFile({ ...role, roleSessionName, webIdentityTokenFile: resolve(directory, path) });
}

/** `chain` holds the profiles whose `source_profile` led here. */
function ofProfile(name: string, profile: Settings, sources: Sources, chain: readonly string[]): Credentials {
  const { role_arn: roleArn, role_session_name: roleSessionName, source_profile: source } = profile;
  const clientConfig = sources.sts;
  if (chain.includes(name)) throw new Error(`source_profile leads in a loop: ${[...chain, name].join(", ")}`);
  if (profile.mfa_serial && roleArn)
    throw new Error(`cairn does not support mfa_serial, which the AWS profile "${name}" sets`);
  const webIdentityTokenFile = profile.web_identity_token_file;
  if (webIdentityTokenFile && !source) {
    if (!roleArn) throw new Error(`The AWS profile "${name}" sets web_identity_token_file, but not role_arn`);
    return ofTokenFile(webIdentityTokenFile, { roleArn, roleSessionName, clientConfig }, sources.options);
  }
  // In the middle of a chain, a profile's own keys end it.
  const followsSource = source && source !== name && !(chain.length > 0 && profile.aws_access_key_id);
  const masterCredentials = followsSource
    ? ofProfile(source, sources.profiles.named(source), sources, [...chain, name])
    : (withoutRole(name, profile, sources) ?? (chain.length === 0 && !source ? ofMachine(sources) : undefined));
  if (!masterCredentials) throw new Error(`The AWS profile "${name}" is a source_profile, but has no credentials`);
  if (!roleArn) return masterCredentials;
  const params = {
    RoleArn: roleArn,
    RoleSessionName: roleSessionName,
    ExternalId: profile.external_id,
    DurationSeconds: Number(profile.duration_seconds) || undefined,
  };
  return providers.fromTemporaryCredentials({ params, masterCredentials, clientConfig });
}

/** A source that fails is never passed over for the next. */
function withoutRole(name: string, profile: Settings, sources: Sources): Credentials | undefined {
  const { options, profiles, sso, sts } = sources;
  const keys = fixed(profile.aws_access_key_id, profile.aws_secret_access_key, profile.aws_session_token);
  if (keys) return keys;
  if (profile.aws_access_key_id || profile.aws_secret_access_key)
    throw new Error(`The AWS profile "${name}" needs both aws_access_key_id and aws_secret_access_key`);
  if (profile.credential_source) return ofSource(profile.credential_source, sources);
  const where = { profile: name, ...profiles.paths };
  if (Object.keys(profile).some((key) => key.startsWith("sso_"))) {
    const endpoints = sso?.ignoreConfiguredEndpointUrls ? [] : SSO_ENDPOINTS;
    return ifProcessAgrees(["HOME", ...endpoints], options, providers.fromSSO({ ...where, clientConfig: sso }));
  }
  if (profile.login_session) {
    const login = providers.fromLoginCredentials({ ...where, clientConfig: { requestHandler: sts.requestHandler } });
    return ifProcessAgrees(LOGIN_VARIABLES, options, login);
  }
  return profile.credential_process ? ofCommand(profile.credential_process, name, options) : undefined;
}

/** What the SDK finds by itself: a variable of the process, or else a setting of the profile that the process selects. */
function seenBySdk(variable: string, setting = ""): Promise<string | undefined> {
  return loadConfig<string | undefined>({
    environmentVariableSelector: (environment) => environment[variable] || undefined,
    configFileSelector: (profile) => profile[setting],
    default: undefined,
  })();
}

/** The SDK cannot be given these variables. It would use the process's, and so perhaps another's credentials. */
function ifProcessAgrees(variables: readonly string[], run: RunEnvironment, credentials: Credentials): Credentials {
  return async (...properties) => {
    for (const name of variables) {
      if ((await seenBySdk(name)) !== (run.environment[name] || undefined))
        throw new Error(`These AWS credentials need ${name} to be the same for the stack as for the process`);
    }
    return credentials(...properties);
  };
}

/** A profile's `credential_process`. What it prints is secret, so none of that goes into a message. */
function ofCommand(command: string, profile: string, { directory, environment }: RunEnvironment): Credentials {
  const invalid = (what: string): Error => new Error(`Profile ${profile} credential_process returned ${what}`);
  return async () => {
    const { stdout } = await promisify(exec)(command, { cwd: directory, env: environment });
    const answer = recordIn(stdout);
    if (!answer) throw invalid("invalid JSON");
    const [accessKeyId, secretAccessKey, sessionToken, accountId, expiry] = PROCESS_FIELDS.map((name) =>
      typeof answer[name] === "string" ? answer[name] || undefined : undefined,
    );
    if (answer.Version !== 1) throw invalid("another Version than 1");
    if (!accessKeyId || !secretAccessKey) throw invalid("invalid credentials");
    const expiration = expiry ? new Date(expiry) : undefined;
    if (expiration && expiration < new Date()) throw invalid("expired credentials");
    return { accessKeyId, secretAccessKey, sessionToken, accountId, expiration };
  };
}

function ofContainer({ directory, environment }: RunEnvironment): Credentials {
  const variable = (name: string): string => environment[`AWS_CONTAINER_${name}`] ?? "";
  const tokenFile = variable("AUTHORIZATION_TOKEN_FILE");
  const relativeUri = variable("CREDENTIALS_RELATIVE_URI");
  return providers.fromHttp({
    awsContainerCredentialsRelativeUri: relativeUri,
    awsContainerCredentialsFullUri: relativeUri ? "" : variable("CREDENTIALS_FULL_URI"),
    awsContainerAuthorizationTokenFile: tokenFile && resolve(directory, tokenFile),
    awsContainerAuthorizationToken: tokenFile ? "" : variable("AUTHORIZATION_TOKEN"),
  });
}

function ofMachine(sources: Sources): Credentials {
  const { environment } = sources.options;
  const inContainer =
    environment.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || environment.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  return inContainer ? ofContainer(sources.options) : ofInstance(sources);
}

function ofSource(source: string, sources: Sources): Credentials {
  if (source === "EcsContainer") return ofContainer(sources.options);
  if (source === "Ec2InstanceMetadata") return ofInstance(sources);
  if (source !== "Environment")
    throw new Error(`credential_source is ${source}, and must be Environment, Ec2InstanceMetadata or EcsContainer`);
  const keys = environmentKeys(sources.options.environment);
  if (!keys)
    throw new Error("credential_source is Environment, but that has no AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  return keys;
}

const NONE_FOUND = "No AWS credentials were found in the backend block, the environment or the shared files";

function ofInstance({ options, profiles }: Sources): Credentials {
  const { environment } = options;
  if (isTrue(options.text("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED"))) throw new Error(NONE_FOUND);
  if (environment.AWS_METADATA_URL)
    throw new Error("cairn does not support AWS_METADATA_URL. Set AWS_EC2_METADATA_SERVICE_ENDPOINT");
  const number = (name: string): number => Number(profiles.setting(name, environment)) || 1;
  const instance = providers.fromInstanceMetadata({
    profile: profiles.chosenName,
    ec2MetadataV1Disabled: (profiles.setting("ec2_metadata_v1_disabled", environment) ?? "false") !== "false",
    timeout: number("metadata_service_timeout") * 1000,
    maxRetries: number("metadata_service_num_attempts") - 1,
  });
  return async () => {
    await checkMetadataAddress(profiles, environment);
    return instance().catch((error: unknown) => {
      throw new Error(`${NONE_FOUND}, nor in the instance's metadata: ${causeOf(error)}`);
    });
  };
}

/** The SDK cannot be given the service's address, so the one that it finds must be the run's. */
async function checkMetadataAddress(profiles: Profiles, environment: NodeJS.ProcessEnv): Promise<void> {
  for (const name of ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"]) {
    const variable = `AWS_${name.toUpperCase()}`;
    if ((await seenBySdk(variable, name)) === profiles.setting(name, environment)) continue;
    throw new Error(
      environment[variable] || (await seenBySdk(variable))
        ? `These AWS credentials need ${variable} to be the same for the stack as for the process`
        : `cairn supports ${name} only in the profile that AWS_PROFILE selects. Set ${variable}`,
    );
  }
}

function webIdentity(role: Options | undefined, clientConfig: STSClientConfig): Credentials | undefined {
  if (!role) return undefined;
  const shared = {
    roleArn: role.required("role_arn", "AWS_ROLE_ARN"),
    roleSessionName: role.text("session_name", "AWS_ROLE_SESSION_NAME"),
    durationSeconds: secondsOf(role),
    policy: role.text("policy"),
    policyArns: unlessEmpty(role.texts("policy_arns").map((arn) => ({ arn }))),
    clientConfig,
  };
  const webIdentityToken = role.text("web_identity_token", "AWS_WEB_IDENTITY_TOKEN");
  if (webIdentityToken) return providers.fromWebToken({ ...shared, webIdentityToken });
  const path = role.required("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
  return ofTokenFile(expandPath(path, role), shared, role);
}

/** The older arguments for a role stand among the backend's own, most of them with a prefix. */
function assumed(
  role: Options,
  prefix: string,
  masterCredentials: Credentials,
  clientConfig: STSClientConfig,
): Credentials {
  const params = {
    RoleArn: role.required("role_arn"),
    RoleSessionName: role.text("session_name"),
    ExternalId: role.text("external_id"),
    SourceIdentity: role.text("source_identity"),
    DurationSeconds: role.count("assume_role_duration_seconds") ?? secondsOf(role),
    Policy: role.text(`${prefix}policy`),
    PolicyArns: unlessEmpty(role.texts(`${prefix}policy_arns`).map((arn) => ({ arn }))),
    Tags: unlessEmpty(role.textMap(`${prefix}tags`).map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.texts(`${prefix}transitive_tag_keys`)),
  };
  return providers.fromTemporaryCredentials({ params, masterCredentials, clientConfig });
}

function secondsOf(role: Options): number | undefined {
  const text = role.text("duration");
  if (text === undefined) return undefined;
  const seconds = secondsIn(text);
  if (seconds === undefined) throw new Error("Write a role's duration as in 1h30m");
  return Math.round(seconds);
}

const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
