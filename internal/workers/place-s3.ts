import type { RunEnvironment } from "../platform/environment.ts";
import { awsClients } from "../state/backends/aws-clients.ts";
import { inParallel } from "../state/backends/object-journal.ts";
import { Options } from "../state/backends/options.ts";
import { Bucket } from "../state/backends/s3-bucket.ts";
import type { Place } from "./place.ts";

/** Credentials, the region and the endpoint come from the environment, as they do for the backend. */
export async function s3Place(url: string, context: RunEnvironment): Promise<Place> {
  const [bucketName = "", ...steps] = url.slice("s3://".length).split("/").filter(Boolean);
  const { AWS_REGION, AWS_DEFAULT_REGION } = context.environment;
  if (bucketName === "") throw new Error("It names no bucket");
  if (!AWS_REGION && !AWS_DEFAULT_REGION) throw new Error("Set AWS_REGION to the bucket's region");
  const settings = await (await awsClients(new Options({}, context)))("s3");
  const options = new Options({ bucket: bucketName, use_path_style: Boolean(settings.endpoint) }, context);
  const bucket = new Bucket(options, settings);
  const key = (run: string, name: string): string => [...steps, run, name].join("/");
  return {
    name: url,
    create: async () => {},
    get: (run, name) => bucket.get(key(run, name)),
    put: (run, name, content) => bucket.put(key(run, name), content, "state_tags"),
    delete: (run, name) => bucket.delete(key(run, name)),
    remove: async (run) => inParallel(await bucket.keys(key(run, "")), (each) => bucket.delete(each)),
  };
}
