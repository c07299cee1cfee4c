import type { BrokerId } from '../domain/cluster.ts';
import { roomOn } from '../domain/disk.ts';
import { blocker, type Finding } from '../domain/findings.ts';
import { isLive, partitionBytes, replicasOf, type Seen } from '../domain/seen.ts';
import { agree, named } from '../domain/wording.ts';
import type { Piece, Site } from '../placement/model.ts';

const liveBrokers = (seen: Seen) => seen.brokers.filter(({ id }) => isLive(seen, id));

function racklessAmongRacked(seen: Seen): BrokerId[] {
  const rackless = liveBrokers(seen).filter(({ rack }) => rack === undefined);
  return rackless.length < liveBrokers(seen).length ? rackless.map(({ id }) => id) : [];
}

export function checkRacks(seen: Seen, topic: string): Finding[] {
  const rackless = racklessAmongRacked(seen);
  const message = `${named('broker', rackless)} ${agree(rackless, 'has', 'have')} no rack while the others do, so racks would have to be ignored. Set broker.rack there.`;
  return rackless.length > 0 ? [blocker('racks', topic, message)] : [];
}

/** Kafka does not list a dead broker, so it is known only by the replicas that name it. */
export function sitesOf(seen: Seen, maxDisk: number): Site[] {
  const useRacks = racklessAmongRacked(seen).length === 0;
  const holders = new Set(seen.brokers.map(({ id }) => id));
  for (const { partitions } of seen.topics.values()) {
    for (const { replicas } of partitions) for (const id of replicas) holders.add(id);
  }
  return [...holders]
    .sort((a, b) => a - b)
    .map((id) => ({
      id,
      rack: useRacks ? seen.brokers.find((broker) => broker.id === id)?.rack : undefined,
      state: isLive(seen, id) ? 'open' : 'dead',
      roomBytes: roomOn(seen, id, maxDisk)?.allowedBytes,
    }));
}

/** A partition that someone else is moving counts where it is going. */
export const piecesOf = (seen: Seen, topic: string): Piece[] =>
  replicasOf(seen, topic, 'to').map((replicas, partition) => ({
    topic,
    partition,
    replicas,
    isr: seen.topics.get(topic)?.partitions[partition]?.isr ?? [],
    bytes: partitionBytes(seen, topic, partition),
  }));

export function piecesBesides(seen: Seen, topics: readonly string[]): Piece[] {
  const chosen = new Set(topics);
  return [...seen.topics.keys()].filter((topic) => !chosen.has(topic)).flatMap((topic) => piecesOf(seen, topic));
}
