/**
 * Evens out the brokers, copying as little as it can.
 *
 * Always: replicas are distinct, only open sites give and receive, no site receives more than it has room for, no
 * partition loses a rack, and `fixed` stays put. (A closed site does give up a replica to repair racks, if it must.)
 *
 * Then, in this order:
 *  1. each partition spans as many racks as it can;
 *  2. every open broker ends in its band: its fair share, give or take the tolerance;
 *  3. no more is copied than 1.05 times the lower bound, plus a median partition per broker that began outside;
 *  4. no topic piles up on one broker, and a new broker gets a fair number of replicas;
 *  5. preferred leaders are as even as reordering allows.
 *
 * Brokers end near the edges of their bands, where a little growth would push them out again. So nothing is copied
 * unless that repairs a rack, or brings some broker nearer to its band by more than a grace.
 */
import type { BrokerId, Replicas } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { assign, type Board, boardOf, type Host, idOf, idsOf, sortFew, type Unit } from '../board.ts';
import { withEvenLeaders } from '../leaders.ts';
import type { Piece, Site } from '../model.ts';
import { excessOf, isOutside, reachedBy, setBands, type Terrain } from './bands.ts';
import { type Bound, lowerBoundOn } from './bound.ts';
import { goalOf } from './goal.ts';
import { keepPromises } from './insist.ts';
import { level } from './level.ts';
import { type Obstacle, obstaclesIn } from './obstacles.ts';
import { repairRacks } from './racks.ts';

export type Rebalance = {
  /** One for each of `movable`, in order. */
  targets: Replicas[];
  /** What the bands and the bound are measured in. Partitions that are all one size balance by count. */
  unit: Unit;
  /** One for each open site, by id. */
  bands: { id: BrokerId; share: number; low: number; high: number; fairReplicas: number }[];
  /** No plan that spreads racks as widely, and brings every broker as near to its band, can copy less. */
  lowerBound: number;
  /** The same for a plan that brings every broker into its band, which is more only if this one does not. */
  boundToBands: number;
  obstacles: Obstacle[];
};

type Round = {
  terrain: Terrain[];
  boundFor: Bound;
  /** Whether the board, as it stands, is better enough to be worth running. */
  hasGained: () => boolean;
  /** If the round did not gain, it moved nothing. */
  gained: boolean;
  /** Whether it kept every promise. */
  kept: boolean;
};

const ROUNDS = 10;

/** `tolerance` and `sizeGrace` are fractions of a share. Counts get no grace, since they do not creep. */
export function rebalance(
  sites: readonly Site[],
  fixed: readonly Piece[],
  movable: readonly Piece[],
  tolerance: number,
  sizeGrace = tolerance / 3,
): Rebalance {
  const unit = unitFor(fixed, movable);
  const grace = unit === 'bytes' ? sizeGrace : 0;
  const board = boardOf(sites, fixed, movable, unit);
  const first = improve(board, tolerance, grace);
  const { boundFor, hasGained } = first;
  let { terrain } = first;
  /** Whatever a second run would move is moved now, by making that run. */
  function settle() {
    for (let made = 1, gained = true; gained && !isAtRest(board) && made < ROUNDS; made++) {
      const moved = board.drafts.map(({ piece, hosts }) => ({ ...piece, replicas: idsOf(hosts) }));
      const next = boardOf(board.hosts, fixed, moved, unit);
      ({ terrain, gained } = improve(next, tolerance, grace));
      copyOnto(board, next);
    }
  }

  if (first.gained && !(first.kept && isAtRest(board))) {
    settle();
    if (keepPromises(board, goalOf(board, tolerance, boundFor), grace, hasGained)) settle();
  }

  return {
    targets: withEvenLeaders(board, () => true),
    unit,
    bands: board.open.map(({ id, band: { hasGiant, ...band } }) => ({ id, ...band })),
    lowerBound: boundFor(reachedBy),
    boundToBands: boundFor((host) => host.band),
    obstacles: obstaclesIn(terrain, tolerance, grace),
  };
}

function unitFor(fixed: readonly Piece[], movable: readonly Piece[]): Unit {
  const size = movable[0]?.bytes ?? 0;
  const alike = (pieces: readonly Piece[]) => pieces.every((piece) => piece.bytes === size);
  return alike(movable) && (size === 0 || alike(fixed)) ? 'replicas' : 'bytes';
}

function improve(board: Board, tolerance: number, grace: number): Round {
  const { open, drafts } = board;
  // A run reorders replicas for their leaders, which must not change what the next run copies.
  drafts.forEach(({ hosts }) => sortFew(hosts, idOf));

  const repaired = repairRacks(board);
  const terrain = setBands(board, tolerance);
  const isWorthIt = (excessLeft: (host: Host) => number) =>
    repaired || open.some((host) => excessOf(host, host.before.load) - excessLeft(host) > grace * host.band.share);
  const hasGained = () => isWorthIt((host) => excessOf(host, host.load));
  const boundFor = lowerBoundOn(board);

  const kept = isWorthIt(() => 0) && level(board, goalOf(board, tolerance, boundFor));
  const gained = hasGained();
  if (!gained) for (const draft of drafts) assign(draft, draft.before);
  return { terrain, boundFor, hasGained, gained, kept };
}

/** Without giants, shares do not depend on where replicas are, so hosts in their bands would be there next time too. */
function isAtRest({ open, drafts }: Board): boolean {
  const leastShare = Math.min(...open.map((host) => host.band.share));
  return !open.some(isOutside) && drafts.every(({ weight }) => weight <= leastShare);
}

function copyOnto(board: Board, from: Board): void {
  const hosts = new Map(board.hosts.map((host) => [host.id, host]));
  const twinOf = ({ id }: Host) => present(hosts.get(id));
  for (const [at, draft] of board.drafts.entries()) assign(draft, present(from.drafts[at]).hosts.map(twinOf));
  for (const host of from.open) Object.assign(twinOf(host).band, host.band);
}
