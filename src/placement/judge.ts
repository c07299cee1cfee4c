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

/** A listed broker, with its running totals. */
type Account = { load: SiteLoad; rack: Site['rack']; live: boolean; open: boolean };
type Accounts = ReadonlyMap<BrokerId | undefined, Account>;

/** Measures any layout, whoever made it. A piece that stays put is its own target. Unlisted brokers count as dead. */
export function judge(sites: readonly Site[], pieces: Iterable<Planned>): Judgement {
  const accounts: Accounts = new Map(sites.map((site) => [site.id, accountOf(site)]));
  const racks = new Set(sites.filter((site) => site.state !== 'dead').map((site) => site.rack)).size;
  const judgement: Judgement = {
    copiedBytes: 0,
    copies: 0,
    leadersChanged: 0,
    shortOfRacks: [],
    faults: [],
    loads: [...accounts.values()].map(({ load }) => load).sort((a, b) => a.id - b.id),
  };
  const accountFor = (id: BrokerId) => accounts.get(id);

  for (const piece of pieces) {
    const { topic, partition, replicas, target } = piece;
    const before = replicas.map(accountFor);
    const after = target === replicas ? before : target.map(accountFor);
    if (replicas.length > 0 && replicas[0] !== target[0]) judgement.leadersChanged++;
    if (isShortOfRacks(after, racks)) judgement.shortOfRacks.push({ topic, partition });
    weigh(before, 'before', piece);
    weigh(after, 'after', piece);
    countCopies(judgement, accounts, piece);
  }
  return judgement;
}

function accountOf({ id, rack, state, draining }: Site): Account {
  const nothing = () => ({ bytes: 0, replicas: 0, leaders: 0 });
  const load = { id, before: nothing(), after: nothing(), receivedBytes: 0, sentBytes: 0 };
  return { load, rack, live: state !== 'dead', open: state === 'open' && !draining };
}

type Holders = readonly (Account | undefined)[];

function isShortOfRacks(holders: Holders, racks: number): boolean {
  let live = 0;
  let reached = 0;
  for (let at = 0; at < holders.length; at++) {
    if (!holders[at]?.live) continue;
    live++;
    let first = 0;
    while (!holders[first]?.live || holders[first]?.rack !== holders[at]?.rack) first++;
    if (first === at) reached++;
  }
  return reached < Math.min(live, racks);
}

function weigh(holders: Holders, when: 'before' | 'after', { bytes }: Piece): void {
  for (let at = 0; at < holders.length; at++) {
    const load = when === 'before' ? holders[at]?.load.before : holders[at]?.load.after;
    if (!load) continue;
    load.bytes += bytes;
    load.replicas++;
    if (at === 0) load.leaders++;
  }
}

function countCopies(judgement: Judgement, accounts: Accounts, piece: Planned): void {
  const { topic, partition, replicas, target, bytes } = piece;
  let at = 0;
  for (const broker of target) {
    if (target.indexOf(broker) < at++) judgement.faults.push({ topic, partition, kind: 'duplicate', broker });
    else if (!replicas.includes(broker)) {
      const [sender, receiver] = [senderOf(piece, accounts), accounts.get(broker)];
      if (!receiver?.open) judgement.faults.push({ topic, partition, kind: 'not-open', broker });
      judgement.copies++;
      judgement.copiedBytes += bytes;
      if (sender) sender.load.sentBytes += bytes;
      if (receiver) receiver.load.receivedBytes += bytes;
    }
  }
}

/** Copies come from the leader, which is taken to be the first live replica in sync. */
const senderOf = ({ replicas, isr }: Piece, accounts: Accounts) =>
  accounts.get(replicas.find((id) => accounts.get(id)?.live && isr.includes(id)));
