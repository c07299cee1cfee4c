import { sumBy } from 'es-toolkit';
import { type Board, type Draft, type Host, hasRoom, isInSync, liveInRack, siblingsOn } from './board.ts';

/** Each harm outweighs all those below it, even summed over the few replicas of a trade. */
const HARM = { overfull: 10_000, dead: 1000, lagging: 100, sameRack: 10, notLeader: 1 };

/** Bytes come first: a broker must be ten replicas lighter to make up for one average replica's bytes. */
const COUNT_WEIGHT = 0.1;

/** The rules that a replica on this host would bend. Any harm outranks any strain. */
export function harmOf(draft: Draft, host: Host): number {
  const sameRack = liveInRack(draft.hosts, host.rack) > 0 ? HARM.sameRack : 0;
  if (!draft.before.includes(host)) return sameRack + (hasRoom(draft, host) ? 0 : HARM.overfull);
  const notLeader = host === draft.before[0] ? 0 : HARM.notLeader;
  if (host.state === 'dead') return HARM.dead + notLeader;
  return (isInSync(draft, host) ? 0 : HARM.lagging) + sameRack + notLeader;
}

/** The most replicas of one topic that a broker should be given. */
export const topicLimit = (fairReplicas: number): number => Math.ceil(1.25 * fairReplicas - 1e-3) + 1;

/** What one more replica adds to the unevenness, in two parts because `crowding` is the slower to look up. */
export type Strain = Record<'load' | 'crowding', (draft: Draft, host: Host) => number>;

/** `load` is the growth in the sum of squares of bytes and of counts. `pileUp` weighs a topic past its limit. */
export function strainOn({ open, topics, fixed, drafts }: Board, pileUp: number): Strain {
  const brokers = open.length || 1;
  const pieces = [...fixed, ...drafts];
  const meanBytes = sumBy(pieces, (draft) => draft.piece.bytes) / pieces.length || 1;
  const meanReplicas = 1 + sumBy(topics, (topic) => topic.replicas) / brokers;
  const byteWeight = 1 / meanBytes ** 2;
  return {
    load: (draft, host) => byteWeight * draft.piece.bytes * host.load + COUNT_WEIGHT * host.replicas,
    crowding(draft, host) {
      const fullness = siblingsOn(draft, host) / topicLimit(draft.topic.replicas / brokers);
      return COUNT_WEIGHT * fullness * (fullness < 1 ? 1 : pileUp * meanReplicas);
    },
  };
}
