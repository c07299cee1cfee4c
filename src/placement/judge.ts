// Shares no logic with the planner, so that a mistake there cannot hide itself here.
import type { BrokerId, Replicas, TopicPartition } from '../domain/cluster.ts';
import type { Piece, Site } from './model.ts';

export type Load = { bytes: number; replicas: number; leaders: number };
export type SiteLoad = { id: BrokerId; before: Load; after: Load; receivedBytes: number; sentBytes: number };
export type Fault = TopicPartition & { kind: 'duplicate' | 'not-open'; broker: BrokerId };

export type Judgement = {
  copiedBytes: number;
  /** Replicas added, those of new partitions included. */
  copies: number;
  leadersChanged: number;
  /** Targets whose live replicas span fewer racks than the live sites allow. */
  shortOfRacks: TopicPartition[];
  faults: Fault[];
  /** One for each site, by id. */
  loads: SiteLoad[];
};

type Planned = Piece & { target: Replicas };

/** Measures any layout, whoever made it. A piece that stays put is its own target. Unlisted brokers count as dead. */
export function judge(sites: readonly Site[], pieces: Iterable<Planned>): Judgement {
  const rackOf = new Map(sites.filter((site) => site.state !== 'dead').map((site) => [site.id, site.rack]));
  const racks = new Set(rackOf.values()).size;
  const open = new Set(sites.filter((site) => site.state === 'open' && !site.draining).map((site) => site.id));
  const loads = new Map(sites.map(({ id }) => [id, emptyLoad(id)]));
  const judgement: Judgement = {
    copiedBytes: 0,
    copies: 0,
    leadersChanged: 0,
    shortOfRacks: [],
    faults: [],
    loads: [...loads.values()].sort((a, b) => a.id - b.id),
  };

  for (const piece of pieces) {
    const { topic, partition, replicas, target, bytes } = piece;
    if (replicas.length > 0 && replicas[0] !== target[0]) judgement.leadersChanged++;
    if (isShortOfRacks(target, rackOf, racks)) judgement.shortOfRacks.push({ topic, partition });

    const added: BrokerId[] = [];
    target.forEach((broker, at) => {
      if (target.indexOf(broker) < at) judgement.faults.push({ topic, partition, kind: 'duplicate', broker });
      else if (!replicas.includes(broker)) {
        added.push(broker);
        if (!open.has(broker)) judgement.faults.push({ topic, partition, kind: 'not-open', broker });
      }
    });
    judgement.copies += added.length;
    judgement.copiedBytes += added.length * bytes;

    weigh(loads, 'before', replicas, bytes);
    weigh(loads, 'after', target, bytes);
    if (added.length === 0) continue;
    // Copies come from the leader, which is taken to be the first live replica in sync.
    const leader = replicas.find((id) => rackOf.has(id) && piece.isr.includes(id));
    countTraffic(loads, leader, added, bytes);
  }
  return judgement;
}

function isShortOfRacks(target: Replicas, rackOf: ReadonlyMap<BrokerId, Site['rack']>, racks: number): boolean {
  let live = 0;
  const reached: Site['rack'][] = [];
  for (const id of target) {
    if (!rackOf.has(id)) continue;
    live++;
    if (!reached.includes(rackOf.get(id))) reached.push(rackOf.get(id));
  }
  return reached.length < Math.min(live, racks);
}

type Loads = ReadonlyMap<BrokerId | undefined, SiteLoad>;

function emptyLoad(id: BrokerId): SiteLoad {
  const nothing = () => ({ bytes: 0, replicas: 0, leaders: 0 });
  return { id, before: nothing(), after: nothing(), receivedBytes: 0, sentBytes: 0 };
}

function weigh(loads: Loads, when: 'before' | 'after', replicas: Replicas, bytes: number): void {
  replicas.forEach((id, at) => {
    const load = loads.get(id)?.[when];
    if (!load) return;
    load.bytes += bytes;
    load.replicas++;
    if (at === 0) load.leaders++;
  });
}

function countTraffic(loads: Loads, leader: BrokerId | undefined, added: Replicas, bytes: number): void {
  const sender = loads.get(leader);
  if (sender) sender.sentBytes += added.length * bytes;
  for (const id of added) {
    const receiver = loads.get(id);
    if (receiver) receiver.receivedBytes += bytes;
  }
}
