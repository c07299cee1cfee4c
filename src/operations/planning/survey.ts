import { partition as split } from 'es-toolkit';
import { ascending, type BrokerId, brokerIds, type Replicas, type Topic } from '../../domain/cluster.ts';
import { isCordoned, roomOn } from '../../domain/disk.ts';
import { present } from '../../domain/errors.ts';
import { blocker, type Finding } from '../../domain/findings.ts';
import { isLive, replicasOf, type Seen } from '../../domain/seen.ts';
import { agree, named } from '../../domain/wording.ts';
import type { Piece, Site } from '../../placement/model.ts';
import type { Placed } from './moves.ts';

/** The cluster as the planner sees it. A partition that someone else is moving counts where it is going. */
export type Survey = { sites: readonly Site[]; pieces: ReadonlyMap<string, readonly Piece[]> };

export function surveyOf(seen: Seen, maxDisk: number): Survey {
  const piecesOf = ({ name: topic, partitions }: Topic) => {
    const sizes = present(seen.sizes.get(topic));
    return replicasOf(seen, topic, 'to').map((replicas, partition) => ({
      topic,
      partition,
      replicas,
      isr: present(partitions[partition]).isr,
      bytes: present(sizes[partition]),
    }));
  };
  const useRacks = racklessAmongRacked(seen).length === 0;
  const sites = everyBroker(seen).map(
    (id): Site => ({
      id,
      rack: useRacks ? seen.brokers.find((broker) => broker.id === id)?.rack : undefined,
      state: stateOf(seen, id),
      roomBytes: roomOn(seen, id, maxDisk)?.allowedBytes,
    }),
  );
  return { sites, pieces: new Map([...seen.topics.values()].map((topic) => [topic.name, piecesOf(topic)])) };
}

function stateOf(seen: Seen, broker: BrokerId): Site['state'] {
  if (!isLive(seen, broker)) return 'dead';
  return isCordoned(seen, broker) ? 'closed' : 'open';
}

/** Kafka does not list a dead broker, so it is known only by the replicas that name it. */
export function everyBroker(seen: Seen): BrokerId[] {
  const ids = new Set(brokerIds(seen));
  for (const { partitions } of seen.topics.values()) {
    for (const { replicas } of partitions) for (const id of replicas) if (!ids.has(id)) ids.add(id);
  }
  return ascending(ids);
}

function racklessAmongRacked(seen: Seen): BrokerId[] {
  const [rackless, racked] = split(
    seen.brokers.filter(({ id }) => isLive(seen, id)),
    ({ rack }) => rack === undefined,
  );
  return racked.length > 0 ? rackless.map(({ id }) => id) : [];
}

export function checkRacks(seen: Seen, topics: readonly string[]): Finding[] {
  const rackless = racklessAmongRacked(seen);
  const message = `${named('broker', rackless)} ${agree(rackless, 'has', 'have')} no rack while the others do, so racks would have to be ignored. Set broker.rack there.`;
  return rackless.length > 0 ? topics.map((topic) => blocker('racks', topic, message)) : [];
}

export function piecesBesides({ pieces }: Survey, topics: readonly string[]): Piece[] {
  const chosen = new Set(topics);
  return [...pieces].flatMap(([topic, own]) => (chosen.has(topic) ? [] : own));
}

/** Hands a planner the topics' partitions, less those that must stay put, and sorts its targets back into topics. */
export function placeWith(
  survey: Survey,
  topics: readonly string[],
  mustStay: (piece: Piece) => boolean,
  planner: (fixed: readonly Piece[], movable: readonly Piece[]) => Replicas[],
): Placed[] {
  const piecesOf = (topic: string) => present(survey.pieces.get(topic));
  const fixed = piecesBesides(survey, topics);
  const movable: Piece[] = [];
  for (const topic of topics) for (const piece of piecesOf(topic)) (mustStay(piece) ? fixed : movable).push(piece);
  const targets = planner(fixed, movable);
  let next = 0;
  return topics.map((topic) => ({
    topic,
    from: piecesOf(topic).map(({ replicas }) => replicas),
    to: piecesOf(topic).map((piece) => (piece === movable[next] ? present(targets[next++]) : piece.replicas)),
  }));
}
