import { createHash } from "node:crypto";
import { DeleteObjectCommand, GetObjectCommand, paginateListObjectsV2, PutObjectCommand } from "@aws-sdk/client-s3";
import { S3Client, type ObjectCannedACL, type PutObjectCommandInput } from "@aws-sdk/client-s3";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { Denied, type JournalStorage } from "../storage.ts";
import { answered, isNamed, statusOf, type ClientConfig } from "./aws-clients.ts";
import type { LockRecord } from "./lock-records.ts";
import { objectJournal } from "./object-journal.ts";
import type { Options } from "./options.ts";

type CustomerKey = Pick<PutObjectCommandInput, "SSECustomerAlgorithm" | "SSECustomerKey" | "SSECustomerKeyMD5">;

/** A bucket, with the encryption, ACL and tags that the backend gives to all that it puts there. */
export class Bucket {
  readonly name: string;
  readonly #client: S3Client;
  readonly #customerKey: CustomerKey;

  constructor(
    private readonly options: Options,
    config: ClientConfig,
  ) {
    this.name = options.required("bucket");
    this.#customerKey = customerKeyOf(options);
    this.#client = new S3Client({
      ...config,
      forcePathStyle: options.flag("use_path_style") || options.flag("force_path_style"),
    });
  }

  keys(prefix: string): Promise<string[]> {
    return answered(this.#keys(prefix));
  }

  async #keys(prefix: string): Promise<string[]> {
    const keys: string[] = [];
    for await (const page of paginateListObjectsV2({ client: this.#client }, { Bucket: this.name, Prefix: prefix })) {
      keys.push(...(page.Contents ?? []).flatMap(({ Key }) => Key ?? []));
    }
    return keys;
  }

  async get(Key: string): Promise<Buffer | undefined> {
    try {
      const request = new GetObjectCommand({ Bucket: this.name, Key, ...this.#customerKey });
      const bytes = await answered(this.#client.send(request).then(({ Body }) => Body?.transformToByteArray()));
      return Buffer.from(bytes ?? []);
    } catch (error) {
      if (isNamed(error, "NoSuchKey")) return undefined;
      throw error;
    }
  }

  async put(Key: string, Body: string | Buffer, tags: "state_tags" | "lock_tags", IfNoneMatch?: "*"): Promise<void> {
    const { options } = this;
    const kmsKey = options.text("kms_key_id");
    const managed = options.flag("encrypt") && !this.#customerKey.SSECustomerKey;
    const input: PutObjectCommandInput = {
      ...this.#customerKey,
      Bucket: this.name,
      Key,
      Body,
      IfNoneMatch,
      ContentType: "application/json",
      ACL: options.text("acl") as ObjectCannedACL | undefined,
      Tagging:
        options
          .textMap(tags)
          .map((pair) => pair.map(encodeURIComponent).join("="))
          .join("&") || undefined,
      ServerSideEncryption: managed ? (kmsKey ? "aws:kms" : "AES256") : undefined,
      SSEKMSKeyId: managed ? kmsKey : undefined,
    };
    await answered(this.#client.send(new PutObjectCommand(input)));
  }

  async delete(Key: string): Promise<void> {
    await answered(this.#client.send(new DeleteObjectCommand({ Bucket: this.name, Key })));
  }

  /** The lock of `use_lockfile`: an object that only one conditional write can create. */
  lock(key: string): LockRecord {
    return {
      create: async (text) => {
        try {
          await this.put(key, text, "lock_tags", "*");
          return true;
        } catch (error) {
          if (isNamed(error, "PreconditionFailed", "ConditionalRequestConflict")) return false;
          throw error;
        }
      },
      read: async () => (await this.get(key))?.toString(),
      delete: () => this.delete(key),
    };
  }
}

function customerKeyOf(options: Options): CustomerKey {
  const key = options.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  if (key === undefined) return {};
  if (options.text("kms_key_id")) throw new Error("Set either kms_key_id or sse_customer_key, and not both");
  const bytes = Buffer.from(key, "base64");
  if (bytes.length !== 32) throw new Error("sse_customer_key must be 256 bits in base64");
  if (!options.flag("encrypt")) return {};
  const SSECustomerKeyMD5 = createHash("md5").update(bytes).digest("base64");
  return { SSECustomerAlgorithm: "AES256", SSECustomerKey: key, SSECustomerKeyMD5 };
}

const FORBIDDEN = 403;

/** An object for each part. Their keys go on after the state's own, so no tool lists one as a workspace. */
export function s3Journal(bucket: Bucket, key: string): JournalStorage {
  const prefix = `${key}.journal/`;
  const name = `s3://${bucket.name}/${prefix}`;
  const allowed = <T>(action: string, call: Promise<T>): Promise<T> =>
    call.catch((error: unknown) => {
      throw statusOf(error) === FORBIDDEN
        ? new Denied(`s3:${action} on ${name}* was refused: ${causeOf(error)}`)
        : error;
    });
  return objectJournal({
    name,
    list: async () => (await allowed("ListBucket", bucket.keys(prefix))).map((each) => each.slice(prefix.length)),
    get: (part) => allowed("GetObject", bucket.get(prefix + part)),
    put: (part, content) => allowed("PutObject", bucket.put(prefix + part, content, "state_tags")),
    delete: (part) => allowed("DeleteObject", bucket.delete(prefix + part)),
  });
}
