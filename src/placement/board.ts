import type { BrokerId, Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Piece, Site } from './model.ts';

/** Where a rebalance should leave a host: its load from `low` to `high`, and ideally at `share`. */
type Band = { share: number; low: number; high: number; fairReplicas: number };

/** A site with running totals. Sites without racks all share one. */
export type Host = {
  readonly id: BrokerId;
  /** Its place among the board's hosts. */
  readonly index: number;
  readonly rack: string;
  readonly state: Site['state'];
  readonly draining: boolean;
  roomBytes: number;
  /** The weight of its replicas. */
  load: number;
  replicas: number;
  readonly before: { load: number; replicas: number };
  readonly band: Band;
};

/** A topic's replicas: how many there will be in all, and how many each host had and has, by its index. */
type Tally = { replicas: number; readonly had: Int32Array; readonly has: Int32Array };

/** A piece being planned. `hosts` is in no particular order, and only the functions here change it. */
export type Draft<P extends Piece = Piece> = {
  readonly piece: P;
  readonly bytes: number;
  /** Its bytes, or 1 when balancing by count. */
  readonly weight: number;
  readonly topic: Tally;
  readonly before: readonly Host[];
  readonly hosts: Host[];
  /** How many of `hosts` are not among `before`. */
  copies: number;
};

/** The planner's working copy of a cluster. */
export type Board<P extends Piece = Piece> = {
  readonly hosts: readonly Host[];
  readonly open: readonly Host[];
  readonly fixed: readonly Draft[];
  readonly drafts: readonly Draft<P>[];
};

export type Unit = 'bytes' | 'replicas';

export function boardOf<P extends Piece>(
  sites: readonly Site[],
  fixed: readonly Piece[],
  pieces: readonly P[],
  unit: Unit = 'bytes',
): Board<P> {
  const hosts = withUnlisted(sites, fixed.concat(pieces))
    .sort((a, b) => a.id - b.id)
    .map(hostOf);
  const byId = new Map(hosts.map((host) => [host.id, host]));
  const hostWith = (id: BrokerId) => present(byId.get(id));
  const topics = new Map<string, Tally>();
  const newTally = () => ({ replicas: 0, had: new Int32Array(hosts.length), has: new Int32Array(hosts.length) });

  function draftOf<Q extends Piece & { wanted?: number }>(piece: Q): Draft<Q> {
    const topic = entry(topics, piece.topic, newTally);
    topic.replicas += piece.wanted ?? piece.replicas.length;
    const before = piece.replicas.map(hostWith);
    const weight = unit === 'bytes' ? piece.bytes : 1;
    const draft = { piece, bytes: piece.bytes, weight, topic, before, hosts: before.slice(), copies: 0 };
    for (const host of before) count(draft, host, 1);
    return draft;
  }

  const drafts = { fixed: fixed.map(draftOf), drafts: pieces.map(draftOf) };
  for (const { had, has } of topics.values()) had.set(has);
  for (const { before, load, replicas } of hosts) Object.assign(before, { load, replicas });
  return { hosts, open: hosts.filter((host) => host.state === 'open'), ...drafts };
}

/** A broker that only replicas name is dead. */
function withUnlisted(sites: readonly Site[], pieces: readonly Piece[]): Site[] {
  const byId = new Map(sites.map((site) => [site.id, site]));
  for (const { replicas } of pieces) for (const id of replicas) if (!byId.has(id)) byId.set(id, { id, state: 'dead' });
  return [...byId.values()];
}

function hostOf({ id, rack = '', state, draining = false, roomBytes = Infinity }: Site, index: number): Host {
  return {
    id,
    index,
    rack,
    state: draining && state === 'open' ? 'closed' : state,
    draining,
    roomBytes,
    load: 0,
    replicas: 0,
    before: { load: 0, replicas: 0 },
    band: { share: 0, low: 0, high: Number.MAX_SAFE_INTEGER, fairReplicas: 0 },
  };
}

export function entry<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  const found = map.get(key);
  if (found !== undefined) return found;
  const created = create();
  map.set(key, created);
  return created;
}

export function put(draft: Draft, host: Host): void {
  draft.hosts.push(host);
  count(draft, host, 1);
}

export function lift(draft: Draft, host: Host): void {
  draft.hosts.splice(draft.hosts.indexOf(host), 1);
  count(draft, host, -1);
}

export function shift(draft: Draft, from: Host, to: Host): void {
  draft.hosts[draft.hosts.indexOf(from)] = to;
  count(draft, from, -1);
  count(draft, to, 1);
}

export function assign(draft: Draft, hosts: readonly Host[]): void {
  hosts.forEach((host, at) => {
    const old = present(draft.hosts[at]);
    if (old === host) return;
    draft.hosts[at] = host;
    count(draft, old, -1);
    count(draft, host, 1);
  });
}

/** An insertion sort, since the built-in one allocates a kilobyte even for three items. */
export function sortHosts({ hosts }: Draft): void {
  hosts.forEach((host, end) => {
    let at = end;
    for (; at > 0 && present(hosts[at - 1]).id > host.id; at--) hosts[at] = present(hosts[at - 1]);
    hosts[at] = host;
  });
}

function count(draft: Draft, host: Host, change: 1 | -1): void {
  host.load += change * draft.weight;
  host.replicas += change;
  draft.topic.has[host.index] = siblingsOn(draft, host) + change;
  if (!isCopy(draft, host)) return;
  host.roomBytes -= change * draft.bytes;
  draft.copies += change;
}

/** How many replicas of the draft's topic the host holds. */
export const siblingsOn = (draft: Draft, host: Host): number => draft.topic.has[host.index] ?? 0;

export const isCopy = (draft: Draft, host: Host): boolean => !draft.before.includes(host);

export const isCopied = (draft: Draft): boolean => draft.copies > 0;

export const hasRoom = (draft: Draft, host: Host): boolean =>
  draft.bytes <= Math.max(0, host.roomBytes) || !isCopy(draft, host);

export const isInSync = (draft: Draft, host: Host): boolean =>
  host.state !== 'dead' && draft.piece.isr.includes(host.id);

export function liveInRack(hosts: readonly Host[], rack: string): number {
  let found = 0;
  for (const host of hosts) if (host.rack === rack && host.state !== 'dead') found++;
  return found;
}

/** How many racks the live ones span. */
export function spreadOf(hosts: readonly Host[]): number {
  let spread = 0;
  for (const host of hosts) if (host.state !== 'dead') spread += 1 / liveInRack(hosts, host.rack);
  return Math.round(spread);
}

/** Whether a replica may move: to a distinct host with room for it, and at the cost of no rack. */
export function mayShift(draft: Draft, from: Host, to: Host): boolean {
  const keepsSpread =
    to.rack === from.rack || liveInRack(draft.hosts, to.rack) === 0 || liveInRack(draft.hosts, from.rack) > 1;
  return keepsSpread && from.state === 'open' && to.state === 'open' && !draft.hosts.includes(to) && hasRoom(draft, to);
}

/** A total order, so that no plan depends on the order in which the pieces came. */
export function largestFirst(a: Draft, b: Draft): number {
  return b.bytes - a.bytes || byName(a, b);
}

export function byName({ piece: a }: Draft, { piece: b }: Draft): number {
  return a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1;
}

/** For a draft that keeps its replica count: survivors stay in their places, and newcomers take the vacated ones. */
export function inPlace(draft: Draft): readonly Host[] {
  if (!isCopied(draft)) return draft.before;
  const newcomers = draft.hosts.filter((host) => isCopy(draft, host));
  return draft.before.map((host) => (draft.hosts.includes(host) ? host : present(newcomers.shift())));
}

export const idsOf = (hosts: readonly Host[]): Replicas => hosts.map((host) => host.id);
