import { GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { awsClients } from "../../state/backends/aws-clients.ts";
import { Options } from "../../state/backends/options.ts";
import type { Installation } from "../installation.ts";
import type { Bucket } from "./bucket.ts";
import { invalidSource } from "./source.ts";

/** With the bucket, unless the path has that, and the region, unless it is us-east-1. */
const AMAZON_HOST = /^(?:(.+)\.)?s3(?:[.-](?:dualstack\.)?([a-z]+(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$/;

/** The arguments of a source, by the backend's names for them. */
const ARGUMENTS = {
  access_key: "aws_access_key_id",
  secret_key: "aws_access_key_secret",
  token: "aws_access_token",
  profile: "aws_profile",
};

/** Any host but Amazon's is a service with the same API. */
export async function s3Bucket(url: URL, { context, signal }: Installation): Promise<Bucket> {
  // In a key, a plus sign is itself and not a space.
  const query = new URLSearchParams(url.search.replaceAll("+", "%2B"));
  const [amazon, inHost, region] = AMAZON_HOST.exec(url.host) ?? [];
  const steps = decodeURIComponent(url.pathname).split("/").slice(1);
  const name = inHost ?? steps.shift();
  if (!name) throw invalidSource("Write it as in s3::https://s3-eu-west-1.amazonaws.com/BUCKET/vpc.zip.");
  const config = {
    ...Object.fromEntries(Object.entries(ARGUMENTS).map(([ours, theirs]) => [ours, query.get(theirs)])),
    region: region ?? query.get("region") ?? "us-east-1",
    endpoint: amazon ? null : url.origin,
  };
  const settings = await (await awsClients(new Options(config, context)))("s3");
  const client = new S3Client({ ...settings, forcePathStyle: Boolean(settings.endpoint), followRegionRedirects: true });
  const path = steps.join("/");
  return {
    name: `s3://${name}`,
    path,
    async keys(Prefix) {
      const keys: string[] = [];
      for await (const page of paginateListObjectsV2({ client }, { Bucket: name, Prefix }, { abortSignal: signal }))
        keys.push(...(page.Contents ?? []).flatMap(({ Key }) => Key ?? []));
      return keys;
    },
    async read(Key, consume) {
      const request = new GetObjectCommand({ Bucket: name, Key, VersionId: query.get("version") ?? undefined });
      await consume((await client.send(request, { abortSignal: signal })).Body as AsyncIterable<Buffer>);
    },
  };
}
