/**
 * Chooses brokers for partitions whose replica count changes.
 *
 * Always: replicas are distinct, only open sites receive, and nothing is copied but the missing replicas.
 *
 * Then, in this order:
 *  1. no site receives more than it has room for;
 *  2. dead replicas are the first to go, and lagging ones the next;
 *  3. each partition spans as many racks as it can;
 *  4. the preferred leader stays;
 *  5. brokers hold even bytes;
 *  6. no topic piles up on one broker, and brokers hold even replica counts.
 */
import { minBy, range } from 'es-toolkit';
import type { Replicas } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import {
  type Board,
  boardOf,
  type Draft,
  type Host,
  hasRoom,
  idsOf,
  largestFirst,
  lift,
  liveInRack,
  put,
} from './board.ts';
import { fill, type Vacancy } from './fill.ts';
import type { Piece, Site } from './model.ts';

type Change = Piece & { wanted: number };

/** One target for each of `changing`, in order. A piece with no replicas is a new partition. */
export function placeReplicas(
  sites: readonly Site[],
  fixed: readonly Piece[],
  changing: readonly Change[],
): Replicas[] {
  const board = boardOf(sites, fixed, changing);
  const drafts = board.named.toSorted(largestFirst);
  foundPartitions(
    board,
    drafts.filter((draft) => draft.before.length === 0 && draft.piece.wanted > 0),
  );
  fill(
    board,
    drafts.flatMap((draft) => vacate(draft, board.open)),
  );
  return board.drafts.map((draft) => idsOf(inOrder(draft)));
}

/** Lowering is placing too: every replica is lifted, and the survivors are chosen from among them. */
function vacate(draft: Draft<Change>, open: readonly Host[]): Vacancy[] {
  const lowering = draft.piece.wanted < draft.before.length;
  if (lowering) for (const host of draft.before) lift(draft, host);
  return range(draft.piece.wanted - draft.hosts.length).map(() => ({ draft, choices: lowering ? draft.before : open }));
}

/** Gives each new partition its leader: even within the topic, and then within the cluster. */
function foundPartitions(board: Board, founded: readonly Draft[]): void {
  const inCluster = new Map<Host, number>();
  const inTopic = new Map(founded.map((draft) => [draft.topic, new Map<Host, number>()]));
  function countLeader({ topic, hosts: [leader] }: Draft) {
    if (leader) for (const led of [inCluster, inTopic.get(topic)]) led?.set(leader, (led.get(leader) ?? 0) + 1);
  }

  for (const draft of [...board.fixed, ...board.drafts]) countLeader(draft);
  for (const draft of founded) {
    const led = present(inTopic.get(draft.topic));
    const rank = (a: Host, b: Host) =>
      Number(hasRoom(draft, b)) - Number(hasRoom(draft, a)) ||
      (led.get(a) ?? 0) - (led.get(b) ?? 0) ||
      (inCluster.get(a) ?? 0) - (inCluster.get(b) ?? 0) ||
      a.replicas - b.replicas;
    put(
      draft,
      board.open.reduce((best, host) => (rank(host, best) < 0 ? host : best)),
    );
    countLeader(draft);
  }
}

/** Survivors keep their order. Newcomers follow so that every prefix is as widely spread as it can be. */
function inOrder({ before, hosts }: Draft): Host[] {
  const ordered = before.filter((host) => hosts.includes(host));
  while (ordered.length < hosts.length) {
    const rest = hosts.filter((host) => !ordered.includes(host));
    ordered.push(present(minBy(rest, (host) => liveInRack(ordered, host.rack))));
  }
  return ordered;
}
