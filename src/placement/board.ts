import type { BrokerId, Replicas } from '../domain/cluster.ts';
import type { Piece, Site } from './model.ts';

/** A site with running totals. Sites without racks all share one. */
export type Host = {
  readonly id: BrokerId;
  readonly rack: string;
  readonly state: Site['state'];
  roomBytes: number;
  bytes: number;
  replicas: number;
};

/** A topic's replicas: how many there will be in all, and how many each host has now. */
type Tally = { replicas: number; readonly on: Map<Host, number> };

/** A piece being planned. `hosts` is in no particular order, and only `put` and `lift` change it. */
export type Draft<P extends Piece = Piece> = {
  readonly piece: P;
  readonly bytes: number;
  readonly topic: Tally;
  readonly before: readonly Host[];
  readonly hosts: Host[];
};

/** The planner's working copy of a cluster. */
export type Board<P extends Piece = Piece> = {
  readonly open: readonly Host[];
  readonly fixed: readonly Draft[];
  readonly drafts: readonly Draft<P>[];
};

export function boardOf<P extends Piece>(
  sites: readonly Site[],
  fixed: readonly Piece[],
  pieces: readonly P[],
): Board<P> {
  const hosts = new Map(sites.toSorted((a, b) => a.id - b.id).map((site) => [site.id, hostOf(site)]));
  const topics = new Map<string, Tally>();
  const hostWith = (id: BrokerId) => entry(hosts, id, () => hostOf({ id, state: 'dead' }));

  function draftOf<Q extends Piece & { wanted?: number }>(piece: Q): Draft<Q> {
    const topic = entry(topics, piece.topic, () => ({ replicas: 0, on: new Map() }));
    topic.replicas += piece.wanted ?? piece.replicas.length;
    const before = piece.replicas.map(hostWith);
    const draft = { piece, bytes: piece.bytes, topic, before, hosts: [...before] };
    for (const host of before) count(draft, host, 1);
    return draft;
  }

  const open = [...hosts.values()].filter((host) => host.state === 'open');
  return { open, fixed: fixed.map(draftOf), drafts: pieces.map(draftOf) };
}

function hostOf({ id, rack = '', state, roomBytes = Infinity }: Site): Host {
  return { id, rack, state, roomBytes, bytes: 0, replicas: 0 };
}

function entry<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export function put(draft: Draft, host: Host): void {
  draft.hosts.push(host);
  count(draft, host, 1);
}

export function lift(draft: Draft, host: Host): void {
  draft.hosts.splice(draft.hosts.indexOf(host), 1);
  count(draft, host, -1);
}

function count(draft: Draft, host: Host, change: 1 | -1): void {
  host.bytes += change * draft.bytes;
  host.replicas += change;
  if (!draft.before.includes(host)) host.roomBytes -= change * draft.bytes;
  draft.topic.on.set(host, siblingsOn(draft, host) + change);
}

/** How many replicas of the draft's topic the host holds. */
export const siblingsOn = (draft: Draft, host: Host): number => draft.topic.on.get(host) ?? 0;

export const hasRoom = (draft: Draft, host: Host): boolean =>
  draft.bytes <= Math.max(0, host.roomBytes) || draft.before.includes(host);

export const isInSync = (draft: Draft, host: Host): boolean =>
  host.state !== 'dead' && draft.piece.isr.includes(host.id);

export function liveInRack(hosts: readonly Host[], rack: string): number {
  let found = 0;
  for (const host of hosts) if (host.rack === rack && host.state !== 'dead') found++;
  return found;
}

/** A total order, so that no plan depends on the order in which the pieces came. */
export function largestFirst({ piece: a }: Draft, { piece: b }: Draft): number {
  return b.bytes - a.bytes || (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1);
}

export const idsOf = (hosts: readonly Host[]): Replicas => hosts.map((host) => host.id);
