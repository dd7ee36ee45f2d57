// S3 and Cloud Storage behind a proxy, each with a bucket that holds an archive and a folder.
import { onTestFinished } from "vitest";
import { Folder } from "../harness.js";
import { GcsMock } from "../state/gcs-mock.js";
import { startNetwork } from "../state/network.js";
import { zipOf } from "./registry.js";

const AMAZON = ["s3", "s3.us-east-1", "s3.eu-west-1", "s3-eu-west-1"].flatMap((name) => [name, `states.${name}`]);
const HOSTS = [...AMAZON.map((name) => `${name}.amazonaws.com`), "storage.googleapis.com", "objects.test"];

/** Each source, with what its main.tf says. */
export const SOURCES = {
  "s3::https://s3-eu-west-1.amazonaws.com/states/box.zip": "# zip",
  "s3::https://s3.amazonaws.com/states/box.zip//inner": "# zip inner",
  "s3::https://states.s3.eu-west-1.amazonaws.com/box.zip": "# zip",
  "s3::https://objects.test/states/box.zip?region=eu-west-1": "# zip",
  "s3::https://s3-eu-west-1.amazonaws.com/states/box": "# folder",
  "s3-eu-west-1.amazonaws.com/states/box.zip": "# zip",
  "states.s3-eu-west-1.amazonaws.com/box.zip": "# zip",
  "gcs::https://www.googleapis.com/storage/v1/states/box.zip": "# zip",
  "gcs::https://www.googleapis.com/storage/v1/states/box//inner": "# folder inner",
  "www.googleapis.com/storage/v1/states/box.zip": "# zip",
};

/** Gives a folder whose runs reach only these buckets, and the store behind both. */
export async function startBuckets() {
  const gcs = new GcsMock();
  gcs.put("box.zip", await zipOf({ "main.tf": "# zip", "inner/main.tf": "# zip inner" }));
  gcs.put("box/main.tf", Buffer.from("# folder"));
  gcs.put("box/inner/main.tf", Buffer.from("# folder inner"));
  const answer = (asked) => (asked.url.host.includes("google") ? gcs.answer(asked) : answerAsS3(asked, gcs.objects));
  const network = await startNetwork(answer, HOSTS);
  onTestFinished(network.stop);
  const folder = new Folder({ "ca.pem": network.cert });
  folder.env = {
    ...network.environment,
    HOME: folder.dir,
    AWS_ACCESS_KEY_ID: "RIGHT",
    AWS_SECRET_ACCESS_KEY: "secret",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CA_BUNDLE: folder.path("ca.pem"),
    GOOGLE_OAUTH_ACCESS_TOKEN: "test",
  };
  return { folder, gcs };
}

function answerAsS3({ url, headers }, objects) {
  const failure = (status, code) => ({ status, body: `<Error><Code>${code}</Code><Message>${code}</Message></Error>` });
  const region = url.host.includes("eu-west-1") || url.host === "objects.test" ? "eu-west-1" : "us-east-1";
  if (!new RegExp(`Credential=RIGHT/\\d+/${region}/s3/`).test(headers.authorization))
    return failure(403, "AccessDenied");
  const key = decodeURIComponent(url.pathname).replace(/^\/(?:states\/?)?/, "");
  if (key) return objects.has(key) ? { body: objects.get(key).content } : failure(404, "NoSuchKey");
  const keys = [...objects.keys()].filter((name) => name.startsWith(url.searchParams.get("prefix") ?? ""));
  return {
    body: `<ListBucketResult>${keys.map((name) => `<Contents><Key>${name}</Key></Contents>`).join("")}</ListBucketResult>`,
  };
}

export const callsOf = (sources) => sources.map((source, at) => `module "m${at}" { source = "${source}" }\n`).join("");

/** The source and the main.tf of each of those calls, as an engine has installed it. */
export function installed(folder, engine) {
  return JSON.parse(folder.read(`.data-${engine}/modules/modules.json`))
    .Modules.filter(({ Key }) => Key)
    .sort((a, b) => a.Key.slice(1) - b.Key.slice(1))
    .map(({ Source, Dir }) => ({ source: Source, text: folder.read(`${Dir}/main.tf`) }));
}
