import { isWhole, truncate } from "../../../values/numbers/number.ts";
import { problem, type Problem } from "../../../values/problem.ts";
import { BOOL, listOf, STRING } from "../../../values/type.ts";
import { listValue, stringValue, type NumberValue, type StringValue, type Value } from "../../../values/value.ts";
import { badArgument, define, integer, number, revealing, text, type Family, type Parameter } from "../definition.ts";
import { formatAddress, formatNetwork, parseAddress, parseNetwork, sizeOf, unmapped, type Network } from "./address.ts";

const PREFIX: Parameter<Network> = {
  ...text("prefix"),
  read: (given) =>
    parseNetwork((given as StringValue).value) ?? problem('a network is written as in "10.0.0.0/16" or "fd00::/56"'),
};

/** A whole number of any size: an IPv6 network has more than 2^64 addresses. */
function position(name: string): Parameter<bigint> {
  const read = ({ value }: NumberValue): bigint | Problem =>
    isWhole(value) ? truncate(value) : problem("a whole number is required");
  return { ...number(name), read };
}

function host(network: Network, index: bigint): string | Problem {
  const size = sizeOf(network);
  if (index >= -size && index < size)
    return formatAddress({ ...network, value: network.value + ((index + size) % size) });
  return revealing(badArgument(1, "the network has no such host"), `its hosts are numbered from 0 to ${size - 1n}`);
}

function checkExtension({ bits, prefixLength }: Network, newBits: number, at: number): Problem | undefined {
  if (prefixLength + newBits <= bits) return undefined;
  const reason = `/${prefixLength} leaves ${bits - prefixLength} bits`;
  return revealing(badArgument(at, "the prefix would be longer than an address"), reason);
}

function subnet(network: Network, newBits: number, index: bigint): string | Problem {
  const unfit = newBits < 0 ? badArgument(1, "it must not be negative") : checkExtension(network, newBits, 1);
  if (unfit) return unfit;
  const count = 1n << BigInt(newBits);
  if (index < 0n || index >= count) {
    return revealing(badArgument(2, "there is no such subnet"), `they are numbered from 0 to ${count - 1n}`);
  }
  const part = { ...network, prefixLength: network.prefixLength + newBits };
  return formatNetwork({ ...part, value: network.value + index * sizeOf(part) });
}

const MOST_NEW_BITS = 32;

/** Each subnet starts at the first free address that its size allows. */
function subnets(network: Network, extensions: readonly number[]): Value | Problem {
  const parts: Value[] = [];
  let free = network.value;
  for (const [at, newBits] of extensions.entries()) {
    if (newBits < 1 || newBits > MOST_NEW_BITS) return badArgument(at + 1, `it must be from 1 to ${MOST_NEW_BITS}`);
    const unfit = checkExtension(network, newBits, at + 1);
    if (unfit) return unfit;
    const part = { ...network, prefixLength: network.prefixLength + newBits };
    const size = sizeOf(part);
    const value = ((free + size - 1n) / size) * size;
    free = value + size;
    if (free > network.value + sizeOf(network))
      return badArgument(at + 1, "the network has no room left for this subnet");
    parts.push(stringValue(formatNetwork({ ...part, value })));
  }
  return listValue(STRING, parts);
}

function contains(prefix: Network, written: string): boolean | Problem {
  const address = parseAddress(written);
  const given = address ? { ...address, prefixLength: address.bits } : parseNetwork(written);
  if (!given) return badArgument(1, 'an address or a network is required, as in "10.0.0.1" or "10.0.0.0/24"');
  const [outer, inner] = [unmapped(prefix), unmapped(given)];
  if (outer.bits !== inner.bits) return problem("one argument is IPv4 and the other IPv6");
  return inner.value >= outer.value && inner.value + sizeOf(inner) <= outer.value + sizeOf(outer);
}

export const CIDR: Family = {
  cidrcontains: define({
    params: [PREFIX, text("address")],
    returns: BOOL,
    mayBeNull: true,
    run: ([network, address]) => contains(network, address),
  }),
  cidrhost: define({
    params: [PREFIX, position("hostnum")],
    returns: STRING,
    run: ([network, index]) => host(network, index),
  }),
  cidrnetmask: define({
    params: [PREFIX],
    returns: STRING,
    run: ([network]) =>
      network.bits === 32
        ? formatAddress({ bits: 32, value: (1n << 32n) - sizeOf(network) })
        : badArgument(0, "only an IPv4 network has a netmask"),
  }),
  cidrsubnet: define({
    params: [PREFIX, integer("newbits"), position("netnum")],
    returns: STRING,
    run: ([network, newBits, index]) => subnet(network, newBits, index),
  }),
  cidrsubnets: define({
    params: [PREFIX],
    rest: integer("newbits"),
    returns: listOf(STRING),
    run: ([network, ...extensions]) => subnets(network, extensions),
  }),
};
