import { homedir } from "node:os";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import type { STSClientConfig } from "@aws-sdk/client-sts";
import * as providers from "@aws-sdk/credential-providers";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { secondsIn } from "../../values/duration.ts";
import type { Options } from "./options.ts";

type Credentials = ReturnType<typeof providers.fromEnv>;

/** Which profile to read, and from which files. */
export function profileOf(
  options: Options,
): Pick<S3ClientConfig, "profile"> & { filepath?: string; configFilepath?: string } {
  const single = (name: string): string | undefined => {
    const [path, another] = options.texts(name);
    if (another !== undefined) throw new Error(`cairn supports only one file in ${name}`);
    return path;
  };
  const expand = (path: string | undefined): string | undefined => path?.replace(/^~(?=\/)/, homedir());
  return {
    profile: options.text("profile", "AWS_PROFILE"),
    filepath: expand(single("shared_credentials_files") ?? options.text("shared_credentials_file")),
    configFilepath: expand(single("shared_config_files")),
  };
}

/** `sts` is how to reach the service that hands out roles. */
export function credentialsOf(options: Options, sts: STSClientConfig): Credentials {
  const base = webIdentity(options.nested("assume_role_with_web_identity"), sts) ?? ownCredentials(options, sts);
  const role = options.nested("assume_role");
  if (!role) return options.text("role_arn") ? assumed(options, "assume_role_", base, sts) : base;
  return assumed(role, "", base, sts);
}

/** In OpenTofu's order: the backend's keys, its profile, the environment's keys, and then whatever the machine has. */
function ownCredentials(options: Options, clientConfig: STSClientConfig): Credentials {
  const { environment } = options;
  const fixed = (accessKeyId?: string, secretAccessKey?: string, sessionToken?: string): Credentials | undefined =>
    accessKeyId && secretAccessKey ? async () => ({ accessKeyId, secretAccessKey, sessionToken }) : undefined;
  if (!options.text("access_key") !== !options.text("secret_key"))
    throw new Error("access_key and secret_key go together");
  const configured = fixed(options.text("access_key"), options.text("secret_key"), options.text("token"));
  const inherited = fixed(
    environment.AWS_ACCESS_KEY_ID,
    environment.AWS_SECRET_ACCESS_KEY,
    environment.AWS_SESSION_TOKEN || undefined,
  );
  const profile = providers.fromIni({ ...profileOf(options), clientConfig });
  const chosen = configured ?? (options.text("profile") ? profile : inherited);
  if (chosen) return chosen;
  if (environment.AWS_PROFILE) return profile;
  if (environment.AWS_WEB_IDENTITY_TOKEN_FILE) return providers.fromTokenFile({ clientConfig });

  const inContainer =
    environment.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || environment.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  const machine = inContainer
    ? [providers.fromHttp({})]
    : options.flag("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED")
      ? []
      : [providers.fromInstanceMetadata()];
  const chain = providers.createCredentialChain(profile, ...machine);
  return () =>
    chain().catch((error: unknown) => {
      throw new Error(`No AWS credentials were found: ${causeOf(error)}`);
    });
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
  const webIdentityToken = role.text("web_identity_token");
  if (webIdentityToken) return providers.fromWebToken({ ...shared, webIdentityToken });
  const webIdentityTokenFile = role.required("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
  return providers.fromTokenFile({ ...shared, webIdentityTokenFile });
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
