import type { BrokerId, Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Piece, Site } from './model.ts';

/** Where a rebalance should leave a host: its load from `low` to `high`, and ideally at `share`. */
type Band = { share: number; low: number; high: number; fairReplicas: number };

/** A site with running totals. Sites without racks all share one. */
export type Host = {
  readonly id: BrokerId;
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

/** A topic's replicas: how many there will be in all, and how many each host had and has. */
type Tally = { replicas: number; readonly on: Map<Host, { had: number; has: number }> };

/** A piece being planned. `hosts` is in no particular order, and only the functions here change it. */
export type Draft<P extends Piece = Piece> = {
  readonly piece: P;
  readonly bytes: number;
  /** Its bytes, or 1 when balancing by count. */
  readonly weight: number;
  readonly topic: Tally;
  readonly before: readonly Host[];
  readonly hosts: Host[];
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
  const byId = new Map(sites.map((site) => [site.id, hostOf(site)]));
  const topics = new Map<string, Tally>();
  const hostWith = (id: BrokerId) => entry(byId, id, () => hostOf({ id, state: 'dead' }));

  function draftOf<Q extends Piece & { wanted?: number }>(piece: Q): Draft<Q> {
    const topic = entry(topics, piece.topic, (): Tally => ({ replicas: 0, on: new Map() }));
    topic.replicas += piece.wanted ?? piece.replicas.length;
    const before = piece.replicas.map(hostWith);
    const weight = unit === 'bytes' ? piece.bytes : 1;
    const draft = { piece, bytes: piece.bytes, weight, topic, before, hosts: before.slice() };
    for (const host of before) {
      count(draft, host, 1).had++;
      host.before.load = host.load;
      host.before.replicas = host.replicas;
    }
    return draft;
  }

  const drafts = { fixed: fixed.map(draftOf), drafts: pieces.map(draftOf) };
  const hosts = [...byId.values()].sort((a, b) => a.id - b.id);
  return { hosts, open: hosts.filter((host) => host.state === 'open'), ...drafts };
}

function hostOf({ id, rack = '', state, draining = false, roomBytes = Infinity }: Site): Host {
  return {
    id,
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

function count(draft: Draft, host: Host, change: 1 | -1) {
  host.load += change * draft.weight;
  host.replicas += change;
  if (isCopy(draft, host)) host.roomBytes -= change * draft.bytes;
  const siblings = entry(draft.topic.on, host, noSiblings);
  siblings.has += change;
  return siblings;
}

const noSiblings = () => ({ had: 0, has: 0 });

/** How many replicas of the draft's topic the host holds. */
export const siblingsOn = (draft: Draft, host: Host): number => draft.topic.on.get(host)?.has ?? 0;

export const isCopy = (draft: Draft, host: Host): boolean => !draft.before.includes(host);

export const isCopied = (draft: Draft): boolean => draft.hosts.some((host) => isCopy(draft, host));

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
export function inPlace(draft: Draft): Host[] {
  const newcomers = draft.hosts.filter((host) => isCopy(draft, host));
  return draft.before.map((host) => (draft.hosts.includes(host) ? host : present(newcomers.shift())));
}

export const idsOf = (hosts: readonly Host[]): Replicas => hosts.map((host) => host.id);
