// The backends that cairn has, and the arguments of each. A backend's code and libraries load only when it is used.
import { blockSchema, type AttributeSchema, type BlockSchema } from "../../schema/schema.ts";
import { BOOL, DYNAMIC, listOf, mapOf, NUMBER, objectOf, setOf, STRING, type Type } from "../../values/type.ts";
import type { Storage } from "../storage.ts";
import { localStorage } from "./local.ts";
import type { Hosts, Options } from "./options.ts";

export interface BackendKind {
  /** Every argument is optional here, since `-backend-config` or the environment may supply it. */
  readonly schema: BlockSchema;
  /** Rejects if the arguments do not do. */
  load(options: Options, hosts: () => Promise<Hosts>): Promise<Storage>;
}

type Attributes = Record<string, AttributeSchema>;

/** Optional arguments of one type. */
export function all(type: Type, names: string): Attributes {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, { type, optional: true }]));
}

function objectWith(attributes: Attributes): Type {
  const types = Object.entries(attributes).map(([name, { type }]) => [name, type] as const);
  return objectOf(types, new Set(Object.keys(attributes)));
}

const LOCAL = blockSchema(all(STRING, "path workspace_dir"));

const PG = blockSchema({
  ...all(STRING, "conn_str schema_name table_name index_name"),
  ...all(BOOL, "skip_schema_creation skip_table_creation skip_index_creation"),
});

const HTTP = blockSchema({
  ...all(STRING, "address update_method lock_address lock_method unlock_address unlock_method username password"),
  ...all(STRING, "client_ca_certificate_pem client_certificate_pem client_private_key_pem"),
  ...all(NUMBER, "retry_max retry_wait_min retry_wait_max"),
  ...all(BOOL, "skip_cert_verification"),
  ...all(mapOf(STRING), "headers"),
});

const ROLE = { ...all(STRING, "role_arn session_name duration policy"), ...all(setOf(STRING), "policy_arns") };

const ASSUME_ROLE = objectWith({
  ...ROLE,
  ...all(STRING, "external_id source_identity"),
  ...all(mapOf(STRING), "tags"),
  ...all(setOf(STRING), "transitive_tag_keys"),
});

const S3 = blockSchema({
  ...all(STRING, "bucket key region workspace_key_prefix dynamodb_table acl kms_key_id sse_customer_key"),
  ...all(STRING, "access_key secret_key token profile shared_credentials_file"),
  ...all(STRING, "role_arn session_name external_id assume_role_policy sts_region retry_mode custom_ca_bundle"),
  ...all(STRING, "endpoint dynamodb_endpoint iam_endpoint sts_endpoint http_proxy https_proxy no_proxy"),
  ...all(STRING, "ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode"),
  ...all(
    BOOL,
    "use_lockfile encrypt use_path_style force_path_style insecure use_dualstack_endpoint use_fips_endpoint",
  ),
  ...all(BOOL, "skip_credentials_validation skip_metadata_api_check skip_region_validation"),
  ...all(BOOL, "skip_requesting_account_id skip_s3_checksum"),
  ...all(NUMBER, "max_retries assume_role_duration_seconds"),
  ...all(setOf(STRING), "allowed_account_ids forbidden_account_ids shared_config_files shared_credentials_files"),
  ...all(setOf(STRING), "assume_role_policy_arns assume_role_transitive_tag_keys"),
  ...all(mapOf(STRING), "state_tags lock_tags assume_role_tags"),
  ...all(objectWith(all(STRING, "s3 dynamodb iam sts sso")), "endpoints"),
  ...all(ASSUME_ROLE, "assume_role"),
  ...all(
    objectWith({ ...ROLE, ...all(STRING, "web_identity_token web_identity_token_file") }),
    "assume_role_with_web_identity",
  ),
});

const GCS = blockSchema({
  ...all(STRING, "bucket prefix encryption_key kms_encryption_key storage_custom_endpoint universe_domain"),
  ...all(STRING, "credentials access_token impersonate_service_account"),
  ...all(listOf(STRING), "impersonate_service_account_delegates"),
});

const AZURERM = blockSchema({
  ...all(STRING, "storage_account_name container_name key resource_group_name environment metadata_host endpoint"),
  ...all(STRING, "access_key sas_token customer_provided_key encryption_scope subscription_id tenant_id msi_endpoint"),
  ...all(STRING, "client_id client_id_file_path client_secret client_secret_file_path"),
  ...all(STRING, "client_certificate client_certificate_path client_certificate_password"),
  ...all(STRING, "oidc_token oidc_token_file_path oidc_request_url oidc_request_token"),
  ...all(STRING, "ado_service_connection_id ado_pipeline_service_connection_id"),
  ...all(BOOL, "use_azuread_auth use_cli use_msi use_oidc use_aks_workload_identity snapshot lookup_blob_endpoint"),
  ...all(NUMBER, "timeout_seconds"),
});

const EXEC = blockSchema({
  ...all(STRING, "api_version command"),
  ...all(listOf(STRING), "args"),
  ...all(mapOf(STRING), "env"),
});

const KUBERNETES = blockSchema(
  {
    ...all(STRING, "secret_suffix namespace host proxy_url username password token"),
    ...all(STRING, "client_certificate client_key cluster_ca_certificate"),
    ...all(STRING, "config_path config_context config_context_auth_info config_context_cluster"),
    ...all(BOOL, "in_cluster_config insecure load_config_file"),
    ...all(listOf(STRING), "config_paths"),
    ...all(mapOf(STRING), "labels"),
  },
  { exec: { nesting: "list", maxItems: 1, block: EXEC } },
);

const CONSUL = blockSchema({
  ...all(STRING, "path address scheme datacenter access_token http_auth ca_file cert_file key_file"),
  ...all(BOOL, "gzip lock"),
});

function cloudSchema(workspaces: Attributes): BlockSchema {
  const block = { nesting: "single", block: blockSchema(workspaces) } as const;
  return blockSchema(all(STRING, "hostname organization token"), { workspaces: block });
}

const CLOUD = cloudSchema({ ...all(STRING, "name project"), ...all(DYNAMIC, "tags") });
const REMOTE = cloudSchema(all(STRING, "name prefix"));
const cloud = (): Promise<typeof import("./cloud/storage.ts")> => import("./cloud/storage.ts");

export const BACKEND_KINDS: ReadonlyMap<string, BackendKind> = new Map<string, BackendKind>([
  ["local", { schema: LOCAL, load: async (options) => localStorage(options) }],
  ["http", { schema: HTTP, load: async (options) => (await import("./http.ts")).httpStorage(options) }],
  ["gcs", { schema: GCS, load: async (options) => (await import("./gcs.ts")).gcsStorage(options) }],
  ["azurerm", { schema: AZURERM, load: async (options) => (await import("./azurerm.ts")).azurermStorage(options) }],
  [
    "kubernetes",
    { schema: KUBERNETES, load: async (options) => (await import("./kubernetes.ts")).kubernetesStorage(options) },
  ],
  ["consul", { schema: CONSUL, load: async (options) => (await import("./consul.ts")).consulStorage(options) }],
  ["cloud", { schema: CLOUD, load: async (options, hosts) => (await cloud()).cloudStorage(options, await hosts()) }],
  ["remote", { schema: REMOTE, load: async (options, hosts) => (await cloud()).remoteStorage(options, await hosts()) }],
  ["pg", { schema: PG, load: async (options) => (await import("./pg.ts")).pgStorage(options) }],
  ["s3", { schema: S3, load: async (options) => (await import("./s3.ts")).s3Storage(options) }],
]);
