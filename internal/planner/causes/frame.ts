// The place of an expression that is being traced, and the part of its value that is asked for.
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { evaluate } from "../../lang/evaluate.ts";
import { withVariable, type Scope } from "../../lang/scope.ts";
import type { Expression, Reference } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import { attributeOf, type Value } from "../../values/value.ts";
import type { Found } from "./origins.ts";

/** Every element. */
export const ANY = Symbol("any");
/** Ends a part: only which elements there are, or whether there is such a thing. */
export const KEYS = Symbol("keys");
/** Ends a part: only what sets off `replace_triggered_by`. */
export const TRIGGERS = Symbol("triggers");

/** The way to a part of a value. An index is written as text, since HCL converts one to the other. */
export type Part = readonly (string | typeof ANY | typeof KEYS | typeof TRIGGERS)[];

export const WHOLE: Part = [];

export const partKey = (part: Part): string => part.map(String).join("\0");

/** Adds the origins of a part of some value. */
export type Trace = (part: Part, found: Found) => void;

/** What tracing an expression needs from outside it. */
export interface Surroundings {
  /** Takes the mistakes, which the plan has judged already. */
  readonly ignored: Diagnostics;
  reference(reference: Reference, frame: Frame, part: Part, found: Found): void;
  /** Whether so many steps may still be spent on precision. Without it, more origins are named, and never fewer. */
  affords(steps: number): boolean;
}

interface Binding {
  readonly name: string;
  readonly trace: Trace;
  readonly outer: Binding | undefined;
}

export class Frame {
  #kept: Map<object, [unknown]> | undefined;

  constructor(
    readonly surroundings: Surroundings,
    readonly module: ModuleScope,
    /** The block, local, output or module argument that holds the expression. */
    readonly owner: string,
    private readonly scope: Scope,
    private readonly bindings?: Binding,
  ) {}

  /** Without a value, the name is not one that expressions can evaluate. */
  bind(name: string, trace: Trace, value?: Value): Frame {
    const scope = value ? withVariable(this.scope, name, value) : this.scope;
    return new Frame(this.surroundings, this.module, this.owner, scope, { name, trace, outer: this.bindings });
  }

  bound(name: string): Trace | undefined {
    for (let at = this.bindings; at; at = at.outer) if (at.name === name) return at.trace;
    return undefined;
  }

  /** Nothing where it fails. */
  attempt(expression: Expression): Value | undefined {
    if (expression.kind === "literal") return expression.value;
    const { ignored } = this.surroundings;
    const errors = ignored.errorsSeen;
    const value = evaluate(expression, this.scope, ignored);
    return ignored.errorsSeen > errors ? undefined : value;
  }

  /** A secret counts as unknown, or the causes would tell which way it decided. */
  known(expression: Expression): Value | undefined {
    const value = this.attempt(expression);
    return value && value.kind !== "unknown" && !value.marks ? value : undefined;
  }

  /** For what every instance would otherwise work out again. */
  once<T>(key: object, compute: () => T): T {
    this.#kept ??= new Map();
    return getOrAdd(this.#kept, key, (): [T] => [compute()])[0] as T;
  }
}

/** A string, number or bool as it would stand in a template. */
export function textOf(value: Value | undefined): string | undefined {
  if (value?.kind === "number") return formatNumber(value.value);
  return value?.kind === "string" || value?.kind === "bool" ? String(value.value) : undefined;
}

export function elementOf(value: Value, key: string): Value | undefined {
  return value.kind === "list" || value.kind === "tuple" ? value.items[Number(key)] : attributeOf(value, key);
}

/** The part, or the nearest thing around it that keys lead to. Nothing where the value has no such key. */
export function partOf(value: Value, part: Part): Value | undefined {
  let current: Value | undefined = value;
  for (const step of part) {
    if (!current || typeof step !== "string" || current.kind === "unknown" || current.kind === "set") break;
    current = elementOf(current, step);
  }
  return current;
}
