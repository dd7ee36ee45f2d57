// Turns an id or an ARN into a reference to the object that has it, where that is beyond doubt and closes no loop.
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { instanceId, type InstanceAddress } from "../addresses/resource.ts";
import { reachable } from "../evaluator/graph/digraph.ts";
import { awaited, type Node, type ResourceNode } from "../evaluator/graph/graph.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { getOrAdd } from "../values/maps.ts";
import { attributeOf, type Value } from "../values/value.ts";

/** An object of the root module that stays as it is. */
export interface Known {
  readonly node: ResourceNode;
  readonly address: InstanceAddress;
  readonly provider: ProviderAddress;
  readonly schema: BlockSchema;
  /** With its marks. */
  readonly value: Value;
}

interface Target {
  readonly object: Known;
  readonly attribute: string;
  /** Somebody chose it, as with a bucket's name, or it is short. Anything may be equal to such a one by chance. */
  readonly isName: boolean;
}

/** Of two that are equal, the first is named. */
const ATTRIBUTES = ["arn", "self_link", "id"];

/** As in `vpc-0a1b2c3d` or a UUID, and unlike `production` or `8080`. */
const GENERATED = /^(?=.*\d)(?=.*[a-z])\S{10,}$|^\d{13,}$|^(arn:|https?:\/\/|\/subscriptions\/|projects\/)\S+$/i;

export class References {
  readonly #targets = new Map<string, Target[]>();
  readonly #added = new Map<Node, Set<Node>>();

  constructor(objects: Iterable<Known>) {
    for (const object of objects) {
      const seen = new Set<string>();
      for (const attribute of ATTRIBUTES) {
        const text = textAt(object, attribute);
        if (!text || seen.has(text)) continue;
        seen.add(text);
        const isName = !GENERATED.test(text) || isArgument(object, text);
        getOrAdd(this.#targets, text, () => []).push({ object, attribute, isName });
      }
    }
  }

  /** The expression for a string in an argument. Whoever asks first gets the reference that would close a loop. */
  find(text: string, argument: string, from: Known): string | undefined {
    const [, whole = text, wildcard] = /^(arn:.*)([/:]\*)$/.exec(text) ?? [];
    const fits = ({ object, isName }: Target): boolean =>
      !isName ||
      (namesType(argument, object.address.type) && formatProvider(object.provider) === formatProvider(from.provider));
    const [target, another] = this.#targets.get(whole)?.filter(fits) ?? [];
    if (!target || another || !this.#link(from.node, target.object.node)) return undefined;
    const reference = `${instanceId(target.object.address)}.${target.attribute}`;
    return wildcard ? `"\${${reference}}${wildcard}"` : reference;
  }

  #link(from: Node, to: Node): boolean {
    const added = getOrAdd(this.#added, from, () => new Set());
    const next = (node: Node): Node[] => [...awaited(node), ...(this.#added.get(node) ?? [])];
    if (!added.has(to) && reachable([to], next).has(from)) return false;
    added.add(to);
    return true;
  }
}

function textAt({ value }: Known, name: string): string | undefined {
  const found = attributeOf(value, name);
  return found?.kind === "string" && !found.marks ? found.value : undefined;
}

/** An object that only adds to another, such as a queue's policy, takes that one's id or ARN too. */
function isArgument(object: Known, text: string): boolean {
  return [...object.schema.attributes].some(
    ([name, { optional, required }]) =>
      (required || (optional && !ATTRIBUTES.includes(name))) && textAt(object, name) === text,
  );
}

/** As `bucket` names `aws_s3_bucket`, and `log_group_name` names `aws_cloudwatch_log_group` and not `aws_iam_group`. */
function namesType(argument: string, type: string): boolean {
  const noun = argument.replace(/_(id|name)s?$|s$/, "");
  const words = type.split("_");
  return type.endsWith(`_${noun}`) && noun.endsWith(words.slice(Math.min(2, words.length - 1)).join("_"));
}
