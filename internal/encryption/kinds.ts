// The key providers and the methods, and the arguments of each. A key service's code loads only when a key is needed.
import { blockSchema, type AttributeSchema, type BlockSchema } from "../schema/schema.ts";
import { all, BACKEND_KINDS } from "../state/backends/kinds.ts";
import type { Options } from "../state/backends/options.ts";
import { BOOL, listOf, mapOf, NUMBER, STRING, type Type } from "../values/type.ts";
import type { KeyProvider } from "./keys.ts";
import { externalKeys } from "./keys/external.ts";
import { pbkdf2Keys } from "./keys/pbkdf2.ts";
import { aesGcm, externalMethod, type Cipher } from "./methods.ts";

/** A reference to a key provider, as in `chain` and `keys`, evaluates to its address. */
export interface Kind<T> {
  readonly schema: BlockSchema;
  /** Throws or rejects if the arguments do not do. */
  load(options: Options): T;
}

type Attributes = Record<string, AttributeSchema>;

function required(type: Type, names: string): Attributes {
  return Object.fromEntries(names.split(" ").map((name) => [name, { type, required: true }]));
}

/** These arguments mean what they do in that backend. */
function asIn(backend: string, names: string): Attributes {
  const wanted = new Set(names.split(/\s+/));
  return Object.fromEntries(
    [...(BACKEND_KINDS.get(backend)?.schema.attributes ?? [])].filter(([name]) => wanted.has(name)),
  );
}

const ALIAS = all(STRING, "encrypted_metadata_alias");

const PBKDF2 = blockSchema({
  ...ALIAS,
  ...all(STRING, "passphrase chain hash_function"),
  ...all(NUMBER, "key_length iterations salt_length"),
});

const AWS_KMS = blockSchema(
  {
    ...ALIAS,
    ...required(STRING, "kms_key_id key_spec"),
    ...all(mapOf(STRING), "encryption_context"),
    ...asIn(
      "s3",
      `region sts_region access_key secret_key token profile shared_config_files shared_credentials_files
      assume_role assume_role_with_web_identity allowed_account_ids forbidden_account_ids max_retries retry_mode
      insecure custom_ca_bundle use_dualstack_endpoint use_fips_endpoint http_proxy https_proxy no_proxy
      skip_credentials_validation skip_requesting_account_id skip_metadata_api_check
      ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode`,
    ),
  },
  { endpoints: { nesting: "single", block: blockSchema(all(STRING, "iam sts")) } },
);

const GCP_KMS = blockSchema({
  ...ALIAS,
  ...required(STRING, "kms_encryption_key"),
  ...required(NUMBER, "key_length"),
  ...all(STRING, "additional_authenticated_data credentials access_token impersonate_service_account"),
  ...all(listOf(STRING), "impersonate_service_account_delegates"),
});

const AZURE_VAULT = blockSchema({
  ...ALIAS,
  ...required(STRING, "vault_uri vault_key_name"),
  ...required(NUMBER, "key_length"),
  ...all(NUMBER, "symmetric_key_size"),
  ...all(BOOL, "symmetric use_cli use_oidc use_msi use_aks_workload_identity"),
  ...all(STRING, "environment metadata_host subscription_id tenant_id msi_endpoint"),
  ...all(STRING, "client_id client_id_file_path client_secret client_secret_file_path"),
  ...all(STRING, "client_certificate client_certificate_password client_certificate_path"),
  ...all(STRING, "oidc_token oidc_token_file_path oidc_request_url oidc_request_token"),
});

const OPENBAO = blockSchema({
  ...ALIAS,
  ...required(STRING, "key_name"),
  ...all(STRING, "address token transit_engine_path associated_data"),
  ...all(NUMBER, "key_length"),
});

/** The arguments whose values are never shown or stored. */
export const SECRET_ARGUMENT = /(^|_)(passphrase|token|secret|secret_key|password|certificate)$|^credentials$/;

type KeyProviderKind = Kind<KeyProvider | Promise<KeyProvider>>;

export const KEY_PROVIDER_KINDS: ReadonlyMap<string, KeyProviderKind> = new Map<string, KeyProviderKind>([
  ["pbkdf2", { schema: PBKDF2, load: pbkdf2Keys }],
  ["aws_kms", { schema: AWS_KMS, load: async (options) => (await import("./keys/aws-kms.ts")).awsKmsKeys(options) }],
  ["gcp_kms", { schema: GCP_KMS, load: async (options) => (await import("./keys/gcp-kms.ts")).gcpKmsKeys(options) }],
  [
    "azure_vault",
    { schema: AZURE_VAULT, load: async (options) => (await import("./keys/azure-vault.ts")).azureVaultKeys(options) },
  ],
  ["openbao", { schema: OPENBAO, load: async (options) => (await import("./keys/openbao.ts")).openBaoKeys(options) }],
  ["external", { schema: blockSchema({ ...ALIAS, ...required(listOf(STRING), "command") }), load: externalKeys }],
]);

const AES_GCM = blockSchema({ ...required(STRING, "keys"), ...all(listOf(NUMBER), "aad") });

const EXTERNAL_METHOD = blockSchema({
  ...required(listOf(STRING), "encrypt_command decrypt_command"),
  ...all(STRING, "keys"),
});

export const METHOD_KINDS: ReadonlyMap<string, Kind<Cipher | undefined>> = new Map<string, Kind<Cipher | undefined>>([
  ["aes_gcm", { schema: AES_GCM, load: aesGcm }],
  ["external", { schema: EXTERNAL_METHOD, load: externalMethod }],
  ["unencrypted", { schema: blockSchema({}), load: () => undefined }],
]);
