import { accountTool, option, refuseLinks } from "../account-tools.ts";
import type { User } from "../accounts.ts";
import { isLocked, passwordSteps } from "../passwords.ts";
import {
  accountName,
  accountNameOrId,
  atMostOne,
  computed,
  each,
  ENSURE,
  flag,
  goesWith,
  LARGEST_ID,
} from "../resource/fields.ts";
import {
  matching,
  required,
  text,
  textSet,
  whole,
  withDefault,
  writeOnly,
  type Arguments,
} from "../resource/fields.ts";
import type { Found, ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";

const passwdPath = matching(/^\/[^:\p{Cc}]*$/u, 'must be an absolute path on one line, without ":"');

/** A password in the clear would be stored as it is, and open nothing. */
const checkHash = matching(
  /^(\$[\w-]+[$,][\w./$=,+-]+|!|\*)$/,
  'must be a hash as from `openssl passwd -6`, or "!" for no password',
);

const FIELDS = {
  name: required(text("The login name.", accountName)),
  uid: computed(whole("Its id. Without it, the system picks one.", 0, LARGEST_ID)),
  group: text("Its primary group. Without it, a new user gets the group of its own name.", accountNameOrId),
  groups: textSet("All its supplementary groups. The user is removed from any that is not listed.", each(accountName)),
  extra_groups: textSet("Groups that it is to be in, beside any others. Instead of `groups`.", each(accountName)),
  home: computed(text("Its home folder. Changing this does not move any files.", passwdPath)),
  shell: text("Its login shell.", passwdPath),
  password_hash_wo: writeOnly(text("Its password's hash, as in `/etc/shadow`, or `!` for no password.", checkHash)),
  password_hash_wo_version: text("For a hash that differs on each run: a new one is then set only when this changes."),
  locked: flag("Whether it is shut out, by password and by SSH key alike."),
  system: withDefault(false, flag("Pick a new user's id from the range for system accounts.")),
  create_home: withDefault(false, flag("Make a new user's home from `/etc/skel`. It is never removed.")),
  ensure: ENSURE,
};

type Account = Arguments<typeof FIELDS>;

/** The settings that the user has, where they differ from the arguments. */
async function differences({ args, machine }: ResourceContext<Account>, user: User): Promise<Found<Account>> {
  const gid = String(user.gid);
  const [wanted, primary, others, password] = await Promise.all([
    args.group === undefined ? undefined : machine.accounts.group(args.group),
    machine.accounts.group(gid),
    machine.accounts.groupsOf(user.name),
    args.locked === undefined ? undefined : machine.accounts.password(user.name),
  ]);
  const groups = others.map(({ name }) => name).sort();
  const extra = args.extra_groups?.filter((name) => groups.includes(name));
  const ifOther = <T>(given: T | undefined, has: T): T | undefined => ((given ?? has) === has ? undefined : has);
  return {
    uid: ifOther(args.uid, user.uid),
    group: args.group === undefined || wanted?.gid === user.gid ? undefined : (primary?.name ?? gid),
    groups: args.groups === undefined || args.groups.toSorted().join() === groups.join() ? undefined : groups,
    extra_groups: extra?.length === args.extra_groups?.length ? undefined : extra,
    locked: password && ifOther(args.locked, isLocked(password)),
    home: ifOther(args.home, user.home),
    shell: ifOther(args.shell, user.shell),
  };
}

function options(args: Account, wanted: (name: keyof Account) => boolean, homeOption: string): string[] {
  return [
    ...(wanted("uid") ? option("uid", args.uid) : []),
    ...(wanted("group") ? option("gid", args.group) : []),
    ...(wanted("groups") ? option("groups", args.groups?.join(",")) : []),
    ...(wanted("home") ? option(homeOption, args.home) : []),
    ...(wanted("shell") ? option("shell", args.shell) : []),
  ];
}

async function create({ args, machine, privateData }: ResourceContext<Account>): Promise<void> {
  const namesake = await machine.accounts.group(args.name);
  const group = args.group ?? namesake?.name;
  if (args.create_home) await refuseLinks(machine, [args.home ?? `/home/${args.name}`]);
  const switches = [
    args.create_home ? "--create-home" : "--no-create-home",
    ...(group === undefined ? ["--user-group"] : []),
    ...(args.system ? ["--system"] : []),
    // The login records that useradd would reset are those outside the root.
    ...(machine.namespace.root === undefined ? [] : ["--no-log-init"]),
  ];
  await accountTool(
    machine,
    "useradd",
    [...switches, ...options({ ...args, group, groups: args.groups ?? args.extra_groups }, () => true, "home-dir")],
    args.name,
  );
  privateData.created = true;
  privateData.own_group = group === undefined;
  privateData.joined = args.extra_groups && [...args.extra_groups];
}

async function changeSteps(context: ResourceContext<Account>, found: User): Promise<Step[]> {
  const { args, machine } = context;
  const different = await differences(context, found);
  const isChanged = (name: keyof Account): boolean => different[name] !== undefined;
  if (options(args, isChanged, "home").length === 0) return [];
  const run = async (): Promise<void> => {
    // The usermod of shadow 4.13 looks a group's name up outside the root, where it may have another id.
    const primary = args.group === undefined ? undefined : await machine.accounts.group(args.group);
    const changes = options({ ...args, group: primary ? String(primary.gid) : args.group }, isChanged, "home");
    await accountTool(machine, "usermod", changes, args.name);
  };
  return [{ done: "changed", run }];
}

/** The user leaves a group that is taken off the list only if cairn put it there. */
async function extraGroupSteps({ args, machine, privateData }: ResourceContext<Account>): Promise<Step[]> {
  const { name, extra_groups: wanted = [] } = args;
  const joined = args.groups ? [] : (privateData.joined ?? []);
  const present = async (): Promise<string[]> => (await machine.accounts.groupsOf(name)).map((group) => group.name);
  const groups = await present();
  const joining = wanted.filter((group) => !groups.includes(group));
  const leaving = joined.filter((group) => !wanted.includes(group) && groups.includes(group));
  const record = (): void => {
    const now = wanted.filter((group) => joined.includes(group) || joining.includes(group));
    privateData.joined = now.length > 0 ? now : undefined;
  };
  if (joining.length + leaving.length === 0) {
    record();
    return [];
  }
  const run = async (): Promise<void> => {
    const staying = (await present()).filter((group) => !leaving.includes(group));
    await accountTool(machine, "usermod", option("groups", [...staying, ...joining].join(",")), name);
    record();
  };
  return [
    { note: leaving.length > 0 ? "leaves what is no longer in extra_groups" : undefined, done: "groups changed", run },
  ];
}

async function removal(context: ResourceContext<Account>): Promise<Step[]> {
  const { args, machine, privateData } = context;
  if (!(await machine.accounts.user(args.name))) return [];
  const run = async (): Promise<void> => {
    const namesake = await machine.accounts.group(args.name);
    const isClaimed = context.isManaged(machine.namespace.claim("group", args.name));
    const groupStays = isClaimed || (privateData.created === true && !privateData.own_group);
    await accountTool(machine, "userdel", [], args.name);
    // Whether userdel takes the group of the user's name along depends on login.defs, not on who made it.
    const left = await machine.accounts.group(args.name);
    if (namesake && groupStays && !left) await accountTool(machine, "groupadd", option("gid", namesake.gid), args.name);
    const isUnused = left?.members.length === 0 && privateData.own_group && !groupStays;
    if (isUnused) await accountTool(machine, "groupdel", [], args.name).catch(() => undefined);
    privateData.created = privateData.own_group = undefined;
  };
  return [{ done: "removed", run }];
}

export const user: ResourceType<typeof FIELDS> = {
  description: "A user account.",
  fields: FIELDS,
  keys: ["name"],
  validate: (config) => [
    ...atMostOne(config, ["groups", "extra_groups"]),
    ...goesWith(config, "password_hash_wo_version", "password_hash_wo"),
  ],

  footprint: ({ name, uid, group, groups = [], extra_groups: extra = [], ensure }, namespace) => ({
    claims: [
      name && namespace.claim("user", name),
      uid === undefined || ensure === "absent" ? undefined : namespace.claim("uid", String(uid)),
    ],
    needs: [group ?? name, ...groups, ...extra].map((each) =>
      each !== undefined && each === name
        ? { anyOf: [namespace.claim("group", name)], reason: "its group" }
        : namespace.needsGroup(each),
    ),
  }),

  async foundFootprint({ args, machine: { accounts, namespace } }) {
    const found = await accounts.user(args.name);
    if (!found) return undefined;
    const primary = await accounts.group(String(found.gid));
    return {
      claims: [namespace.claim("uid", String(found.uid))],
      needs: [primary && { anyOf: [namespace.claim("group", primary.name)], reason: "its group" }],
    };
  },

  async read(context) {
    const found = await context.machine.accounts.user(context.args.name);
    return found && { ...(await differences(context, found)), uid: found.uid, home: found.home };
  },

  async steps(context) {
    const { args, machine } = context;
    if (args.ensure === "absent") return removal(context);
    const found = await machine.accounts.user(args.name);
    const account = found
      ? [changeSteps(context, found), extraGroupSteps(context)]
      : [[{ done: "created", run: () => create(context) }]];
    return (await Promise.all([...account, passwordSteps(context, found)])).flat();
  },

  undo: async (context) => (context.privateData.created ? removal(context) : []),
};
