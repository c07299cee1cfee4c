import { sumBy } from 'es-toolkit';
import type { BrokerId, Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Piece, Site } from './model.ts';

/** Where a rebalance should leave a host: its load from `low` to `high`, and ideally at `share`. */
type Band = { share: number; low: number; high: number; fairReplicas: number; hasGiant: boolean };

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
type Tally = { partitions: number; replicas: number; readonly had: Int32Array; readonly has: Int32Array };

/** A piece being planned. `hosts` is in no particular order, and only the functions here change it. */
export type Draft<P extends Piece = Piece> = {
  readonly piece: P;
  /** Its place among the board's drafts, or among the fixed ones. */
  readonly index: number;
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
  readonly topics: readonly Tally[];
  readonly fixed: readonly Draft[];
  readonly drafts: readonly Draft<P>[];
  /** The drafts by topic and partition, so that no plan depends on the order in which the pieces came. */
  readonly named: readonly Draft<P>[];
};

export type Unit = 'bytes' | 'replicas';

export function boardOf<P extends Piece>(
  sites: readonly Site[],
  fixed: readonly Piece[],
  pieces: readonly P[],
  unit: Unit = 'bytes',
): Board<P> {
  const hosts = withUnlisted(sites, [fixed, pieces])
    .sort((a, b) => a.id - b.id)
    .map(hostOf);
  const byId = new Map(hosts.map((host) => [host.id, host]));
  const hostWith = (id: BrokerId) => present(byId.get(id));
  const topics = new Map<string, Tally>();
  const perHost = () => new Int32Array(hosts.length);
  const newTally = () => ({ partitions: 0, replicas: 0, had: perHost(), has: perHost() });

  function draftOf<Q extends Piece & { wanted?: number }>(piece: Q, index: number): Draft<Q> {
    const topic = entry(topics, piece.topic, newTally);
    topic.partitions++;
    topic.replicas += piece.wanted ?? piece.replicas.length;
    const before = piece.replicas.map(hostWith);
    const weight = unit === 'bytes' ? piece.bytes : 1;
    const draft = { piece, index, weight, topic, before, hosts: before.slice(), copies: 0 };
    for (const host of before) count(draft, host, 1);
    return draft;
  }

  const [staying, drafts] = [fixed.map(draftOf), pieces.map(draftOf)];
  for (const { had, has } of topics.values()) had.set(has);
  for (const { before, load, replicas } of hosts) Object.assign(before, { load, replicas });
  const open = hosts.filter((host) => host.state === 'open');
  return { hosts, open, topics: [...topics.values()], fixed: staying, drafts, named: drafts.toSorted(byName) };
}

/** A broker that only replicas name is dead. */
function withUnlisted(sites: readonly Site[], lists: readonly (readonly Piece[])[]): Site[] {
  const byId = new Map(sites.map((site) => [site.id, site]));
  const note = (id: BrokerId) => byId.has(id) || byId.set(id, { id, state: 'dead' });
  for (const pieces of lists) for (const { replicas } of pieces) replicas.forEach(note);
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
    band: { share: 0, low: 0, high: Number.MAX_SAFE_INTEGER, fairReplicas: 0, hasGiant: false },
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

/** Returns a function that puts every draft back where it is now. */
export function bookmark(drafts: readonly Draft[]): () => void {
  const saved = drafts.map((draft) => ({ draft, hosts: draft.hosts.slice() }));
  return () => {
    for (const { draft, hosts } of saved) assign(draft, hosts);
  };
}

/** An insertion sort, since the built-in one allocates a kilobyte even for three items. */
export function sortFew(hosts: Host[], key: (host: Host) => number): void {
  for (let end = 1; end < hosts.length; end++) {
    const host = present(hosts[end]);
    let at = end;
    for (; at > 0 && key(present(hosts[at - 1])) > key(host); at--) hosts[at] = present(hosts[at - 1]);
    hosts[at] = host;
  }
}

function count(draft: Draft, host: Host, change: 1 | -1): void {
  host.load += change * draft.weight;
  host.replicas += change;
  draft.topic.has[host.index] = siblingsOn(draft, host) + change;
  if (!isCopy(draft, host)) return;
  host.roomBytes -= change * draft.piece.bytes;
  draft.copies += change;
}

/** How many replicas of the draft's topic the host holds. */
export const siblingsOn = (draft: Draft, host: Host): number => draft.topic.has[host.index] ?? 0;

export const isCopy = (draft: Draft, host: Host): boolean => !draft.before.includes(host);

export const isCopied = (draft: Draft): boolean => draft.copies > 0;

export const copiedOn = ({ drafts }: Board): number => sumBy(drafts, (draft) => draft.copies * draft.weight);

/** The hosts that it has left, by id, so that no search depends on which of them was the leader. */
export function leftBy({ before, hosts }: Draft): Host[] {
  const left = before.filter((host) => !hosts.includes(host));
  sortFew(left, idOf);
  return left;
}

export const hasRoom = (draft: Draft, host: Host): boolean =>
  draft.piece.bytes <= Math.max(0, host.roomBytes) || !isCopy(draft, host);

export const isInSync = (draft: Draft, host: Host): boolean =>
  host.state !== 'dead' && draft.piece.isr.includes(host.id);

export function liveInRack(hosts: readonly Host[], rack: string): number {
  let found = 0;
  for (const host of hosts) if (host.rack === rack && host.state !== 'dead') found++;
  return found;
}

/** How many of the live hosts before this one share its rack. */
export function liveBefore(hosts: readonly Host[], end: number): number {
  const rack = hosts[end]?.rack;
  let found = 0;
  for (let at = 0; at < end; at++) if (hosts[at]?.rack === rack && hosts[at]?.state !== 'dead') found++;
  return found;
}

/** How many racks the live ones span. */
export function spreadOf(hosts: readonly Host[]): number {
  let spread = 0;
  for (let at = 0; at < hosts.length; at++) if (liveBefore(hosts, at) === 0 && hosts[at]?.state !== 'dead') spread++;
  return spread;
}

/** Whether a replica may move: to a distinct host with room for it, and at the cost of no rack. */
export function mayShift(draft: Draft, from: Host, to: Host): boolean {
  const keepsSpread =
    to.rack === from.rack || liveInRack(draft.hosts, to.rack) === 0 || liveInRack(draft.hosts, from.rack) > 1;
  return keepsSpread && from.state === 'open' && to.state === 'open' && !draft.hosts.includes(to) && hasRoom(draft, to);
}

/** A total order, so that no plan depends on the order in which the pieces came. */
export function largestFirst(a: Draft, b: Draft): number {
  return b.piece.bytes - a.piece.bytes || byName(a, b);
}

function byName({ piece: a }: Draft, { piece: b }: Draft): number {
  return a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1;
}

/** For a draft that keeps its replica count: survivors stay in their places, and newcomers take the vacated ones. */
export function inPlace(draft: Draft): readonly Host[] {
  if (!isCopied(draft)) return draft.before;
  const newcomers = draft.hosts.filter((host) => isCopy(draft, host));
  return draft.before.map((host) => (draft.hosts.includes(host) ? host : present(newcomers.shift())));
}

export const idOf = (host: Host): BrokerId => host.id;

export const idsOf = (hosts: readonly Host[]): Replicas => hosts.map(idOf);
