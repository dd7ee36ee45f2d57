import { accept } from "../../objects/object.ts";
import { markLike } from "../../objects/record.ts";
import type { Change } from "../../plan/plan.ts";
import type { EphemeralResources, Lease, Reply } from "../../providers/provider.ts";
import { unmarkDeep, withMarks } from "../../values/marks.ts";
import { EPHEMERAL, isWhollyKnown, UNKNOWN, type Value } from "../../values/value.ts";
import type { EvaluatorContext } from "../context.ts";
import { failure, isFailure, type Failure } from "../failure.ts";
import type { ResourceInstance } from "../resource-instance.ts";

/** A longer delay would make Node fire the timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The ephemeral resources that one phase holds open. */
export class Ephemerals {
  /** Those that are open or have been, and those that wait for the apply. */
  readonly used: Pick<Change, "address" | "provider">[] = [];
  readonly #closers: (() => Promise<void>)[] = [];

  constructor(private readonly evaluator: EvaluatorContext) {}

  /** It stays closed, and its value unknown, while its configuration is unknown or it `waits` for another resource. */
  async open(instance: ResourceInstance, waits = false): Promise<Value | Failure> {
    const { diagnostics, providers } = this.evaluator.options;
    const { address, id, schema, node, module } = instance;
    const connection = await instance.connect(diagnostics);
    if (isFailure(connection)) return connection;
    if (!(await instance.checkPreconditions(diagnostics))) return failure(id);
    const config = await this.evaluator.unlessMissing<Value | undefined>(node, module, UNKNOWN, (said) =>
      instance.acceptedConfig(connection.provider, said, diagnostics),
    );
    if (!config) return failure(id);
    this.used.push({ address, provider: connection.address });
    if (waits || !isWhollyKnown(config)) {
      const unknown = withMarks(instance.unknown, EPHEMERAL);
      return (await instance.checkPostconditions(unknown, diagnostics)) ? unknown : failure(id);
    }

    const resources = connection.provider.ephemeral!;
    const reply = await providers.limit(connection.address.source, () =>
      resources.open(address.type, unmarkDeep(config)),
    );
    const value = withMarks(markLike(schema.block, reply.value, config), EPHEMERAL);
    const hear = (said: Reply): boolean => accept(said, instance.subject(config, value), diagnostics);
    if (!hear(reply)) return failure(id);
    this.#hold(resources, address.type, reply.lease, hear);
    return (await instance.checkPostconditions(value, diagnostics)) ? value : failure(id);
  }

  /** The last to be opened is closed first, since it may rest on the others. */
  async close(): Promise<void> {
    for (const close of this.#closers.splice(0).reverse()) await close();
  }

  #hold(resources: EphemeralResources, type: string, lease: Lease, hear: (reply: Reply) => boolean): void {
    let timer: NodeJS.Timeout | undefined;
    let renewing: Promise<void> | undefined;
    const renew = async (): Promise<void> => {
      const reply = await resources.renew(type, lease);
      if (!hear(reply)) return;
      lease = reply.lease;
      schedule();
    };
    const schedule = (): void => {
      if (lease.renewAt === undefined) return;
      const wait = Math.min(Math.max(0, lease.renewAt - Date.now()), LONGEST_TIMER);
      timer = setTimeout(() => {
        renewing = renew();
      }, wait);
    };
    schedule();
    this.#closers.push(async () => {
      clearTimeout(timer);
      await renewing;
      clearTimeout(timer);
      hear(await resources.close(type, lease));
    });
  }
}
