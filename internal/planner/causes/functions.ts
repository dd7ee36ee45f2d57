// The functions that only pick from their arguments or rearrange them, so that a part of the result has its own source.
import type { Call } from "../../syntax/tree.ts";
import { attributeOf, isMapping, isSequence, type Value } from "../../values/value.ts";
import { ANY, KEYS, textOf, WHOLE, type Frame, type Part } from "./frame.ts";

/** For each argument, the part of it that is used. One with no entry is not used. */
type Uses = readonly (Part | "selector" | undefined)[];

export function readsFile({ name }: Call): boolean {
  return /^(core::)?(templatefile|file(base64)?(md5|sha\d+)?)$/.test(name);
}

const itemsOf = (value: Value | undefined): readonly Value[] | undefined =>
  value?.kind === "list" || value?.kind === "tuple" ? value.items : undefined;

/** Nothing where the result is made from all of every argument. */
export function argumentParts(call: Call, frame: Frame, part: Part): Uses | undefined {
  const { args, expandLast } = call;
  const name = call.name.replace(/^core::/, "");
  const [key = ANY, ...rest] = part;
  const value = (at: number): Value | undefined => args[at] && frame.known(args[at]);
  const only = (at: number, used: Part): Uses => args.map((_, other) => (other === at ? used : undefined));
  const anyElement: Part = key === KEYS ? part : [ANY, ...rest];
  if (expandLast) return name === "merge" && args.length === 1 ? [[ANY, ...part]] : undefined;
  switch (name) {
    case "length":
    case "keys":
      return [[KEYS]];
    case "tomap":
    case "sensitive":
    case "nonsensitive":
      return [part];
    case "tolist":
      return [itemsOf(value(0)) ? part : anyElement];
    case "one":
      return [[ANY, ...part]];
    case "values": {
      const keys = frame.once(call, () => keysOf(value(0)));
      return [typeof key === "string" ? [keys?.[Number(key)] ?? ANY, ...rest] : part];
    }
    case "element": {
      const [length, index] = [itemsOf(value(0))?.length, Number(textOf(value(1)))];
      return [[length && index >= 0 ? String(index % length) : ANY, ...part], "selector"];
    }
    case "lookup": {
      const [map, wanted] = [value(0), textOf(value(1))];
      const isThere = map && wanted !== undefined && attributeOf(map, wanted);
      return [[wanted ?? ANY, ...part], "selector", isThere ? undefined : part];
    }
    case "try": {
      const taken = args.findIndex((argument) => frame.known(argument));
      return args.map((_, at) => (taken < 0 || at <= taken ? part : undefined));
    }
    case "coalesce":
    case "coalescelist": {
      const taken = args.findIndex((_, at) => itemsOf(value(at))?.length || textOf(value(at)));
      return args.map((_, at) => (taken < 0 || at <= taken ? part : undefined));
    }
    case "merge": {
      const maps = typeof key === "string" ? frame.once(call, () => args.map((_, at) => value(at))) : [];
      const last = maps.findLastIndex((map) => map && typeof key === "string" && attributeOf(map, key));
      return args.map((_, at) => (last < 0 || at === last || (at > last && !maps[at]) ? part : undefined));
    }
    case "concat": {
      const lists = typeof key === "string" ? frame.once(call, () => args.map((_, at) => itemsOf(value(at)))) : [];
      let index = typeof key === "string" ? Number(key) : 0;
      for (const [at, items] of lists.entries()) {
        if (!items) break;
        if (index < items.length) return only(at, [String(index), ...rest]);
        index -= items.length;
      }
      return args.map(() => anyElement);
    }
    case "flatten": {
      const ways = typeof key === "string" ? frame.once(call, () => waysToLeaves(value(0), frame)) : undefined;
      const way = typeof key === "string" ? ways?.[Number(key)] : undefined;
      return way && [[...way, ...rest]];
    }
    case "zipmap": {
      const positions = frame.once(call, () => positionsOf(itemsOf(value(0)), frame));
      const at = typeof key === "string" ? positions?.get(key) : undefined;
      return at === undefined ? [WHOLE, anyElement] : [[at], [at, ...rest]];
    }
    default:
      return undefined;
  }

  function keysOf(map: Value | undefined): string[] | undefined {
    return map && isMapping(map) && frame.surroundings.affords(map.entries.size) ? [...map.entries.keys()] : undefined;
  }
}

function positionsOf(items: readonly Value[] | undefined, frame: Frame): Map<string | undefined, string> | undefined {
  if (!items || !frame.surroundings.affords(items.length)) return undefined;
  return new Map(items.map((item, at) => [textOf(item), String(at)]));
}

/** Where each element of the flattened list comes from. */
function waysToLeaves(value: Value | undefined, frame: Frame): Part[] | undefined {
  const ways: Part[] = [];
  const visit = (item: Value, way: Part): boolean => {
    if (!isSequence(item)) return ways.push(way) > 0;
    if (!frame.surroundings.affords(item.items.length)) return false;
    return item.items.every((inner, at) => visit(inner, [...way, item.kind === "set" ? ANY : String(at)]));
  };
  return value && visit(value, WHOLE) ? ways : undefined;
}
