import type { ResourceType } from "../resource/resource-type.ts";
import { archive } from "./archive.ts";
import { authorizedKey } from "./authorized-key.ts";
import { authorizedKeys } from "./authorized-keys.ts";
import { block } from "./block.ts";
import { cron } from "./cron.ts";
import { directory } from "./directory.ts";
import { exec } from "./exec.ts";
import { file } from "./file.ts";
import { group } from "./group.ts";
import { knownHost } from "./known-host.ts";
import { line } from "./line.ts";
import { link } from "./link.ts";
import { hostMount } from "./mount.ts";
import { hostPackage } from "./package.ts";
import { hostReboot } from "./reboot.ts";
import { repository } from "./repository.ts";
import { hostService } from "./service.ts";
import { sysctl } from "./sysctl.ts";
import { user } from "./user.ts";

export const RESOURCE_TYPES: ReadonlyMap<string, ResourceType> = new Map<string, ResourceType>([
  ["host_file", file],
  ["host_directory", directory],
  ["host_archive", archive],
  ["host_link", link],
  ["host_line", line],
  ["host_block", block],
  ["host_exec", exec],
  ["host_service", hostService],
  ["host_cron", cron],
  ["host_user", user],
  ["host_group", group],
  ["host_package", hostPackage],
  ["host_repository", repository],
  ["host_sysctl", sysctl],
  ["host_mount", hostMount],
  ["host_reboot", hostReboot],
  ["host_known_host", knownHost],
  ["host_authorized_key", authorizedKey],
  ["host_authorized_keys", authorizedKeys],
]);
