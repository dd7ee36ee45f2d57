import * as hosts from "../../../internal/stack/login.ts";
import type { Command } from "../command.ts";

export const login: Command = {
  description:
    "The token serves the host's registry, and the cloud and remote backends. OpenTofu finds it too. The default host is app.terraform.io.",
  operands: ["[HOST]"],
  flags: {},
  run: (invocation) => invocation.perform((run) => hosts.login(run, invocation.args.operands[0])),
};

export const logout: Command = {
  operands: ["[HOST]"],
  flags: {},
  run: (invocation) => invocation.perform((run) => hosts.logout(run, invocation.args.operands[0])),
};
