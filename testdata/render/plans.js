// Plans written by hand, for tests of what draws them.
import { parseInstanceAddress } from "../../internal/addresses/parse.ts";
import { emptyState } from "../../internal/state/state.ts";
import { impliedValue } from "../../internal/values/encodings/json.ts";
import { markPaths } from "../../internal/values/marks.ts";
import { attributeStep } from "../../internal/values/path.ts";
import { SENSITIVE } from "../../internal/values/value.ts";

const paths = (names) => names.map((name) => [attributeStep(name)]);

/** `before` and `after` are plain data. `secret` and `forces` name attributes. */
export function change(address, action, { before = null, after = null, secret = [], forces = [], ...rest } = {}) {
  const value = (json) => markPaths(impliedValue(json), paths(secret), SENSITIVE);
  return {
    address: parseInstanceAddress(address),
    provider: { module: [], source: "example.org/test/test" },
    action,
    before: value(before),
    after: value(after),
    replacePaths: paths(forces),
    ...rest,
  };
}

export function plan(changes, rest = {}) {
  const lists = ["drift", "outputChanges", "operations", "relevantAttributes", "unplanned", "deferred"];
  return {
    mode: "normal",
    changes,
    ...Object.fromEntries(lists.map((name) => [name, []])),
    priorState: emptyState(),
    leftOut: new Set(),
    schemas: new Map(),
    ...rest,
  };
}
