import type { BlockId, ObjectId } from "../addresses/resource.ts";
import type { Provisioner } from "../config/module.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import { resourceNodeOf } from "../evaluator/graph/graph.ts";
import { decodeProvisioner } from "../evaluator/provisioners.ts";
import type { Scope } from "../lang/scope.ts";
import type { Activity } from "../objects/activity.ts";
import type { ProvisionerRequest } from "../providers/provisioners/index.ts";
import { deepMarks, unmarkDeep } from "../values/marks.ts";
import { withoutSecrets } from "../values/secrets.ts";
import type { ApplyRun } from "./apply-run.ts";

const HIDDEN = "(output hidden, since the provisioner is given a sensitive or ephemeral value)";

function ownerOf(id: ObjectId, { changes, request: { graph } }: ApplyRun): ProvisionerRequest["owner"] {
  const change = changes.get(id);
  const node = change && resourceNodeOf(graph, change.address);
  const isManaged = (block: BlockId): boolean => graph.resources.get(block)?.resource.mode === "managed";
  return node && { type: node.resource.type, dependsOnManaged: dependenciesOf(node).some(isManaged) };
}

/** Runs provisioners in turn, and tells whether none stopped the resource. */
export async function provision(
  provisioners: readonly Provisioner[],
  scope: Scope,
  address: ObjectId,
  activity: Activity,
  run: ApplyRun,
): Promise<boolean> {
  const { runProvisioner } = await import("../providers/provisioners/index.ts");
  const { expressionContext, environment, interrupted } = run.request;
  const { diagnostics } = activity;
  run.rollouts.begin(address);
  for (const provisioner of provisioners) {
    const { type, onFailure, range } = provisioner;
    const settings = await decodeProvisioner(provisioner, scope, diagnostics);
    if (!settings || !(await run.secure(diagnostics))) return false;
    const { config, connection } = settings;
    // A command can write a secret in any form, so looking for it in the output would not be enough.
    const secret = deepMarks(config) !== 0;
    const redacted = (text: string): string => withoutSecrets(text, connection ? [connection] : []);
    activity.provisioner(type, "started");
    if (secret) activity.output(type, HIDDEN);
    const fault = await runProvisioner({
      type,
      config: unmarkDeep(config),
      connection: connection && unmarkDeep(connection),
      owner: ownerOf(address, run),
      directory: expressionContext.functions.directory,
      environment,
      signal: interrupted,
      onLine: (line) => {
        if (!secret) activity.output(type, redacted(line));
      },
    });
    activity.provisioner(type, fault === undefined ? "finished" : "failed");
    if (fault === undefined) continue;
    const severity = onFailure === "continue" && !interrupted.aborted ? "warning" : "error";
    diagnostics.add({
      severity,
      summary: `The ${type} provisioner failed`,
      detail: secret ? HIDDEN : redacted(fault),
      range,
      address,
    });
    if (severity === "error") return false;
  }
  return true;
}
