// What the engine may ask of the host provider beyond the calls that every provider has.
import { normalize } from "node:path/posix";
import type { Capabilities, RefreshRecord } from "../providers/capabilities.ts";
import { formatNumber } from "../values/numbers/number-text.ts";
import { attributeOf, NULL, type Value } from "../values/value.ts";
import { footprintOf, identityAnywhere } from "./resource/footprint.ts";
import { inherit, parsePrivateData, readPrivateData, writePrivateData } from "./resource/private-data.ts";
import type { PrivateData } from "./resource/private-data.ts";
import { RESOURCE_TYPES } from "./types/index.ts";

export function hostCapabilities(workingFolder: string): Capabilities {
  return {
    claims: {
      footprint: (type, value) => footprintOf(RESOURCE_TYPES.get(type), value, workingFolder),
      identity: (type, value) => identityAnywhere(type, RESOURCE_TYPES.get(type), value, workingFolder),
      inherit: (own, predecessor) => writePrivateData(inherit(readPrivateData(own), readPrivateData(predecessor))),
    },
    refreshes: {
      appliesTo: (type) => RESOURCE_TYPES.get(type)?.refreshes === true,
      read: readRefreshRecord,
      write: writeRefreshRecord,
    },
    namespaceOf,
    hostOf,
    adopts: true,
    // One machine that is down must not hold up the rest of a fleet.
    isolatesFailures: true,
    ownParallelism: true,
    // The reads that arrive together are sent to the machine as one batch.
    unthrottled: true,
    upgradeOnlyDecodes: true,
  };
}

/** Two logins to one machine are the same machine. Each `root` holds a system of its own. */
function namespaceOf(config: Value): string | undefined {
  const ssh = attributeOf(config, "ssh") ?? NULL;
  const [root, host, port] = [attributeOf(config, "root"), attributeOf(ssh, "host"), attributeOf(ssh, "port")];
  if ([config, ssh, root, host, port].some((part) => part?.kind === "unknown")) return undefined;
  const place =
    host?.kind === "string" ? `${host.value}:${port?.kind === "number" ? formatNumber(port.value) : 22}` : "";
  return `${place} ${normalize(`${root?.kind === "string" ? root.value : ""}/`)}`;
}

function hostOf(config: Value): string | undefined {
  const ssh = attributeOf(config, "ssh") ?? NULL;
  if (ssh.kind === "null") return config.kind === "unknown" ? undefined : "localhost";
  const host = attributeOf(ssh, "host");
  return host?.kind === "string" && !host.marks && !ssh.marks ? host.value : undefined;
}

/** The keys of private data that hold a `RefreshRecord`. The types carry them along. */
interface RefreshKeys {
  owed_refresh?: readonly string[];
  placeholder?: true;
  notifies?: readonly string[];
}

/** Private data that is not JSON counts as empty here. Reading the object reports it. */
const parse = (privateData: string | undefined): RefreshKeys => ({ ...(parsePrivateData(privateData) as RefreshKeys) });

function readRefreshRecord(privateData: string | undefined): RefreshRecord {
  const { owed_refresh: pending, placeholder, notifies } = parse(privateData);
  return { pending, placeholder, notifies };
}

function writeRefreshRecord(privateData: string | undefined, update: RefreshRecord): string {
  const keys: RefreshKeys & PrivateData = parse(privateData);
  if ("pending" in update) keys.owed_refresh = update.pending?.length ? update.pending : undefined;
  if ("placeholder" in update) keys.placeholder = update.placeholder || undefined;
  if ("notifies" in update) keys.notifies = update.notifies;
  return writePrivateData(keys);
}
