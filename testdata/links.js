// Ways in which the instances of one block can read those of another, each with what it must wait for.

export const KEYS = ["a", "b", "c"];
const NEXT = { a: "b", b: "c", c: "a" };

export const PRELUDE = `
locals {
  keys = toset(${JSON.stringify(KEYS)})
  next = ${JSON.stringify(NEXT)}
}
function "pick" {
  params = [all, key]
  result = all[key].id
}
`;

const passing = (declaration, more = "") =>
  `variable "in" {\n${declaration}\n}\noutput "out" {\nvalue = var.in\n${more}\n}`;

export const MODULES = {
  "any/main.tf": passing(""),
  "typed/main.tf": passing('type = map(object({ id = string, note = optional(string, "") }))'),
  "untyped/main.tf": passing("type = map(any)"),
  "checked/main.tf": passing('validation {\ncondition = length(var.in) > 0\nerror_message = "Empty."\n}'),
  "guarded/main.tf": passing("", 'precondition {\ncondition = length(var.in) > 0\nerror_message = "Empty."\n}'),
  "thing/main.tf": `variable "name" {}\nvariable "zone" {}\nvariable "uses" {}
    resource "cloud_thing" "this" {\nname = var.name\nzone = var.zone\nuses = var.uses\n}
    output "id" { value = cloud_thing.this.id }`,
};

const own = (key) => [key];
const next = (key) => [NEXT[key]];
const both = (key) => [key, NEXT[key]];
const all = () => KEYS;
const none = () => [];

const IDS = "{ for key, each in FROM : key => each.id }";
const local = (value) => `locals { NAME = ${value} }`;
const call = (source, value, more = "") => `module "NAME" {\nsource = "./${source}"\nin = ${value}\n${more}\n}`;
const lookup = (mode) => `${mode} "cloud_plain" "NAME" {\nfor_each = local.keys\nname = FROM[each.key].id\n}`;
const condition = (kind) =>
  `lifecycle {\n${kind} {\ncondition = FROM[each.key].id != ""\nerror_message = "Empty."\n}\n}`;

/**
 * FROM is the block that is read, and NAME is free for the `helpers`. `ids` gives those of the instances that `gives`
 * lists, and a `line` goes into a resource's body. `reads` lists the instances that are waited for.
 */
export const LINKS = {
  "a key": { ids: "[FROM[each.key].id]", gives: own, reads: own },
  "a computed key": { ids: "[FROM[local.next[each.key]].id]", gives: next, reads: next },
  "a written key": { ids: '[FROM["b"].id]', gives: () => ["b"], reads: () => ["b"] },
  "each.value": { forEach: "FROM", ids: "[each.value.id]", gives: own, reads: own },
  "an each.value that is not used": { forEach: "FROM", ids: "[]", gives: none, reads: own },
  "each.value under other keys": {
    forEach: "{ for key, each in FROM : local.next[local.next[key]] => each.id }",
    ids: "[each.value]",
    gives: next,
    reads: next,
  },
  "a local of the block": { helpers: local("FROM"), ids: "[local.NAME[each.key].id]", gives: own, reads: own },
  "a local of its ids": { helpers: local(IDS), ids: "[local.NAME[each.key]]", gives: own, reads: own },
  "a local made from keys": {
    helpers: local('{ for key in local.keys : key => FROM[local.next[key]].id if key != "" }'),
    ids: "[local.NAME[each.key]]",
    gives: next,
    reads: next,
  },
  "a list": {
    helpers: local("[for each in FROM : each.id]"),
    ids: "[local.NAME[index(sort(local.keys), each.key)]]",
    gives: own,
    reads: own,
  },
  "an object around it": {
    helpers: local(`{ ids = ${IDS}, n = 1 }`),
    ids: "[local.NAME.ids[each.key]]",
    gives: own,
    reads: own,
  },
  "a module's variable and output": {
    helpers: call("any", IDS),
    ids: "[module.NAME.out[each.key]]",
    gives: own,
    reads: own,
  },
  "a typed variable": { helpers: call("typed", "FROM"), ids: "[module.NAME.out[each.key].id]", gives: own, reads: own },
  "an instance of a module": {
    helpers: call("any", "each.value.id", "for_each = FROM"),
    ids: "[module.NAME[each.key].out]",
    gives: own,
    reads: own,
  },
  "a loop over some keys": {
    ids: "[for key in [each.key, local.next[each.key]] : FROM[key].id]",
    gives: both,
    reads: both,
  },
  "a data source": { helpers: lookup("data"), ids: "[data.cloud_plain.NAME[each.key].name]", gives: own, reads: own },
  "the arm that is not taken": {
    ids: "[true ? FROM[each.key].id : FROM[local.next[each.key]].id]",
    gives: own,
    reads: both,
  },
  "a later argument of try": {
    ids: "[try(FROM[each.key].id, FROM[local.next[each.key]].id)]",
    gives: own,
    reads: both,
  },
  "a key that names nothing": { ids: '[try(FROM["none"].id, FROM[each.key].id)]', gives: own, reads: all },
  "a key that is known after apply": {
    ids: '[FROM[timestamp() == "" ? "a" : each.key].id]',
    gives: own,
    reads: all,
  },
  "a sensitive key": { ids: "[FROM[sensitive(each.key)].id]", gives: own, reads: all },
  "a splat": { ids: "values(FROM)[*].id", gives: all, reads: all },
  "a function": { ids: "[lookup(FROM, each.key).id]", gives: own, reads: all },
  "an own function": { ids: "[fn::pick(FROM, each.key)]", gives: own, reads: all },
  "a filter on values": {
    helpers: local('{ for key, each in FROM : key => each.id if each.id != "" }'),
    ids: "[local.NAME[each.key]]",
    gives: own,
    reads: all,
  },
  "a conditional between collections": {
    helpers: local(`true ? ${IDS} : {}`),
    ids: "[local.NAME[each.key]]",
    gives: own,
    reads: all,
  },
  "an item that is not picked": {
    helpers: local(`{ ids = ${IDS}, after = FROM["c"].id }`),
    ids: "[local.NAME.ids[each.key]]",
    gives: own,
    reads: (key) => [key, "c"],
  },
  "a local that is new each time": {
    helpers: local("{ for key, each in FROM : key => [each.id, uuid()] }"),
    ids: "[local.NAME[each.key][0]]",
    gives: own,
    reads: all,
  },
  "a collection of any": { helpers: call("untyped", IDS), ids: "[module.NAME.out[each.key]]", gives: own, reads: all },
  "a validation": { helpers: call("checked", IDS), ids: "[module.NAME.out[each.key]]", gives: own, reads: all },
  "an output's precondition": {
    helpers: call("guarded", IDS),
    ids: "[module.NAME.out[each.key]]",
    gives: own,
    reads: all,
  },
  depends_on: { line: "depends_on = [FROM[each.key]]", reads: own },
  "depends_on the block": { line: "depends_on = [FROM]", reads: all },
  subscribe: { line: "lifecycle { subscribe = [FROM[local.next[each.key]]] }", reads: next },
  "a precondition": { line: condition("precondition"), reads: own },
  "a postcondition": { line: condition("postcondition"), reads: own },
  "a dynamic block": {
    line: 'dynamic "rule" {\nfor_each = [local.next[each.key]]\ncontent { port = length(FROM[rule.value].id) > 0 }\n}',
    reads: next,
  },
  "an ephemeral resource": {
    helpers: lookup("ephemeral"),
    line: "password = ephemeral.cloud_plain.NAME[each.key].name",
    reads: own,
  },
};
