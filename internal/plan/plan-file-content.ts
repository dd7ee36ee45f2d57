// A plan as JSON. Fields that are plain data pass through; only those that JSON cannot hold are named here.
import type { ProviderSource } from "../addresses/provider.ts";
import { objectId, type Mode, type ObjectId } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import type { Preview } from "../providers/capabilities.ts";
import type {
  AttributeSchema,
  BlockSchema,
  NestedAttributes,
  NestedBlockSchema,
  ResourceSchema,
} from "../schema/schema.ts";
import { objectFromJson, objectToJson } from "../state/format/object.ts";
import type { State, StateOutput } from "../state/state.ts";
import { parseJson, stringifyJson, type JsonObject } from "../values/encodings/json-text.ts";
import type { ActionInvocation } from "./actions.ts";
import { ValueReader, ValueWriter, type StoredType, type StoredValue, type TypeIndex } from "./plan-file-values.ts";
import type { Change, OutputChange, Plan, Schemas, Unplanned } from "./plan.ts";

type Sides = { before: StoredValue; after: StoredValue };
type StoredInvocation = With<ActionInvocation, { config: StoredValue }>;
type StoredChange = With<
  Change,
  Sides & { invocations?: readonly StoredInvocation[]; preview?: With<Preview, { existing?: StoredValue }> }
>;
type StoredDiagnostic = With<Omit<Diagnostic, "fix">, { range?: { file: string; start: number; end: number } }>;

/** The objects are JSON text of their own, since only they need the slower reading that keeps long numbers. */
type StoredState = With<State, { objects: string; outputs: Pairs<With<StateOutput, { value: StoredValue }>> }>;

export type StoredPlan = With<
  Plan,
  {
    types: readonly StoredType[];
    sources: Pairs<string>;
    moduleDirectories: Pairs<string>;
    filesRead: Pairs<string>;
    variables: Pairs<StoredValue>;
    keptOutputs?: Pairs<StoredValue>;
    providerVersions: Pairs<string, ProviderSource>;
    priorState: StoredState;
    invoked?: readonly StoredInvocation[];
    drift: readonly StoredChange[];
    changes: readonly StoredChange[];
    outputChanges: readonly With<OutputChange, Sides>[];
    unplanned: readonly With<Unplanned, { diagnostics: readonly StoredDiagnostic[] }>[];
    leftOut: readonly ObjectId[];
    schemas: StoredSchemas;
  }
>;

export function storePlan(plan: Plan): StoredPlan {
  const writer = new ValueWriter();
  const sides = ({ before, after }: Change | OutputChange): Sides => ({
    before: writer.value(before),
    after: writer.value(after),
  });
  const invocation = (each: ActionInvocation): StoredInvocation => ({ ...each, config: writer.value(each.config) });
  const change = (each: Change): StoredChange => {
    const { preview } = each;
    const existing = preview?.existing && writer.value(preview.existing);
    const invocations = each.invocations?.map(invocation);
    return { ...each, ...sides(each), invocations, preview: preview && { ...preview, existing } };
  };
  return {
    ...plan,
    types: writer.types,
    sources: [...plan.sources],
    moduleDirectories: [...plan.moduleDirectories],
    filesRead: [...plan.filesRead],
    variables: toPairs(plan.variables, (value) => writer.value(value)),
    keptOutputs: plan.keptOutputs && toPairs(plan.keptOutputs, (value) => writer.value(value)),
    providerVersions: [...plan.providerVersions],
    priorState: storeState(plan.priorState, writer),
    invoked: plan.invoked?.map(invocation),
    drift: plan.drift.map(change),
    changes: plan.changes.map(change),
    outputChanges: plan.outputChanges.map((output) => ({ ...output, ...sides(output) })),
    unplanned: plan.unplanned.map((each) => ({ ...each, diagnostics: each.diagnostics.map(storeDiagnostic) })),
    leftOut: [...plan.leftOut],
    schemas: storeSchemas(plan.schemas, writer),
  };
}

export function loadPlan({ types, ...stored }: StoredPlan): Plan {
  const reader = new ValueReader(types);
  const sources = new Map(stored.sources);
  const sides = ({ before, after }: Sides): Pick<Change, "before" | "after"> => ({
    before: reader.value(before),
    after: reader.value(after),
  });
  const invocation = (each: StoredInvocation): ActionInvocation => ({ ...each, config: reader.value(each.config) });
  const change = (each: StoredChange): Change => {
    const { preview } = each;
    const existing = preview?.existing === undefined ? undefined : reader.value(preview.existing);
    const invocations = each.invocations?.map(invocation);
    return { ...each, ...sides(each), invocations, preview: preview && { ...preview, existing } };
  };
  return {
    ...stored,
    sources,
    moduleDirectories: new Map(stored.moduleDirectories),
    filesRead: new Map(stored.filesRead),
    variables: toMap(stored.variables, (value) => reader.value(value)),
    keptOutputs: stored.keptOutputs && toMap(stored.keptOutputs, (value) => reader.value(value)),
    providerVersions: new Map(stored.providerVersions),
    priorState: loadState(stored.priorState, reader),
    invoked: stored.invoked?.map(invocation),
    drift: stored.drift.map(change),
    changes: stored.changes.map(change),
    outputChanges: stored.outputChanges.map((output) => ({ ...output, ...sides(output) })),
    unplanned: stored.unplanned.map((each) => ({
      ...each,
      diagnostics: each.diagnostics.map((diagnostic) => loadDiagnostic(diagnostic, sources)),
    })),
    leftOut: new Set(stored.leftOut),
    schemas: loadSchemas(stored.schemas, reader),
  };
}

function storeState(state: State, writer: ValueWriter): StoredState {
  return {
    ...state,
    objects: stringifyJson(Array.from(state.objects.values(), objectToJson)),
    outputs: toPairs(state.outputs, (output) => ({ ...output, value: writer.value(output.value) })),
  };
}

function loadState(stored: StoredState, reader: ValueReader): State {
  const objects = (parseJson(stored.objects) as JsonObject[]).map(objectFromJson);
  return {
    ...stored,
    objects: new Map(objects.map((object) => [objectId(object.address), object])),
    outputs: toMap(stored.outputs, (output) => ({ ...output, value: reader.value(output.value) })),
  };
}

/** A fix is left out: it would edit the files as they are now, and not the saved ones. */
function storeDiagnostic({ range, fix: _fix, ...rest }: Diagnostic): StoredDiagnostic {
  return { ...rest, range: range && { ...range, file: range.file.name } };
}

function loadDiagnostic({ range, ...rest }: StoredDiagnostic, sources: Plan["sources"]): Diagnostic {
  const text = range && sources.get(range.file);
  if (!range || text === undefined) return rest;
  return { ...rest, range: new SourceFile(range.file, text).range(range.start, range.end) };
}

type Pairs<Item, Key = string> = readonly (readonly [Key, Item])[];

/** `T` with some fields in another form. */
type With<T, Fields> = Omit<T, keyof Fields> & Fields;

function toPairs<Key, A, B>(map: ReadonlyMap<Key, A>, change: (item: A) => B): Pairs<B, Key> {
  return Array.from(map, ([key, item]) => [key, change(item)]);
}

function toMap<Key, A, B>(pairs: Pairs<A, Key>, change: (item: A) => B): Map<Key, B> {
  return new Map(pairs.map(([key, item]) => [key, change(item)]));
}

interface StoredAttribute extends Omit<AttributeSchema, "type" | "nested"> {
  readonly type: TypeIndex;
  readonly nested?: With<NestedAttributes, { attributes: Pairs<StoredAttribute> }>;
}

interface StoredBlock extends Omit<BlockSchema, "attributes" | "blocks"> {
  readonly attributes: Pairs<StoredAttribute>;
  readonly blocks: Pairs<With<NestedBlockSchema, { block: StoredBlock }>>;
}

type StoredResources = Pairs<With<ResourceSchema, { block: StoredBlock }>>;
type StoredSchemas = Pairs<{ config: StoredBlock } & Record<Mode, StoredResources>, ProviderSource>;

function storeSchemas(schemas: Schemas, writer: ValueWriter): StoredSchemas {
  const attribute = ({ type, nested, ...rest }: AttributeSchema): StoredAttribute => ({
    ...rest,
    type: writer.type(type),
    nested: nested && { ...nested, attributes: toPairs(nested.attributes, attribute) },
  });
  const block = (schema: BlockSchema): StoredBlock => ({
    ...schema,
    attributes: toPairs(schema.attributes, attribute),
    blocks: toPairs(schema.blocks, (nested) => ({ ...nested, block: block(nested.block) })),
  });
  const resources = (types: ReadonlyMap<string, ResourceSchema>): StoredResources =>
    toPairs(types, (schema) => ({ ...schema, block: block(schema.block) }));
  return toPairs(schemas, ({ config, managed, data, ephemeral }) => ({
    config: block(config),
    managed: resources(managed),
    data: resources(data),
    ephemeral: resources(ephemeral),
  }));
}

function loadSchemas(stored: StoredSchemas, reader: ValueReader): Schemas {
  const attribute = ({ type, nested, ...rest }: StoredAttribute): AttributeSchema => ({
    ...rest,
    type: reader.type(type),
    nested: nested && { ...nested, attributes: toMap(nested.attributes, attribute) },
  });
  const block = (schema: StoredBlock): BlockSchema => ({
    ...schema,
    attributes: toMap(schema.attributes, attribute),
    blocks: toMap(schema.blocks, (nested) => ({ ...nested, block: block(nested.block) })),
  });
  const resources = (types: StoredResources): Map<string, ResourceSchema> =>
    toMap(types, (schema) => ({ ...schema, block: block(schema.block) }));
  return toMap(stored, ({ config, managed, data, ephemeral }) => ({
    config: block(config),
    managed: resources(managed),
    data: resources(data),
    ephemeral: resources(ephemeral),
  }));
}
