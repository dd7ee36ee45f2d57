import { googleAuthorization } from "../../credentials/google.ts";
import type { Request } from "../../platform/http/request.ts";
import { emulatorIn } from "../../state/backends/gcs-bucket.ts";
import { urlOf } from "../../state/backends/service.ts";
import { listField, textField } from "../documents.ts";
import type { Installation } from "../installation.ts";
import { pageOf, successful } from "../registry/web.ts";
import type { Bucket } from "./bucket.ts";
import { invalidSource } from "./source.ts";

const API = "https://storage.googleapis.com";

/** A fragment names a generation of the object. */
export function gcsBucket(url: URL, { context, web }: Installation): Bucket {
  const [, name, path = ""] = /^\/storage\/v1\/([\w.-]+)(?:\/(.*))?$/s.exec(decodeURIComponent(url.pathname)) ?? [];
  if (!name || !url.host.endsWith(".googleapis.com"))
    throw invalidSource("Write it as in gcs::https://www.googleapis.com/storage/v1/BUCKET/vpc.zip.");
  const authorize = googleAuthorization({ accessToken: context.environment.GOOGLE_OAUTH_ACCESS_TOKEN }, context);
  const origin = new URL(emulatorIn(context.environment) ?? API).origin;
  const request = (object: string, query: Parameters<typeof urlOf>[2]): Request => ({
    url: urlOf(`${origin}/storage/v1/b/${name}/o`, object, query),
    headers: (hop) => (hop.origin === API ? authorize() : {}),
  });
  return {
    name: `gs://${name}`,
    path,
    async keys(prefix) {
      const keys: string[] = [];
      let pageToken: string | undefined;
      do {
        const listing = request("", { prefix, fields: "items/name,nextPageToken", pageToken });
        const page = (await web.exchange(listing, pageOf)).json();
        keys.push(...listField(page, "items").flatMap((item) => textField(item, "name") ?? []));
        pageToken = textField(page, "nextPageToken");
      } while (pageToken);
      return keys;
    },
    read(key, consume) {
      const query = { alt: "media", generation: url.hash.slice(1) || undefined };
      return web.exchange(request(`/${encodeURIComponent(key)}`, query), (answer) => consume(successful(answer).body));
    },
  };
}
