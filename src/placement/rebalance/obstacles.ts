import { meanBy, pick } from 'es-toolkit';
import type { BrokerId, TopicPartition } from '../../domain/cluster.ts';
import { entry, type Host } from '../board.ts';
import { excessOf, isOutside, type Terrain } from './bands.ts';

type Cause =
  /** It is bigger than a share, so it has these brokers to itself. */
  | ({ kind: 'huge-partition'; bytes: number } & TopicPartition)
  /** The rack must hold its part of each partition, and has few brokers to hold it. */
  | { kind: 'small-rack'; rack: string }
  /** What may not move is already more than an even share. */
  | { kind: 'fixed-load' }
  /** They have no room for an even share. */
  | { kind: 'disk-room' }
  /** They stay outside their bands, by too little to be worth a move. */
  | { kind: 'slight-drift' }
  /** They stay outside their bands, because going further would pass the budget or pile up a topic. */
  | { kind: 'costly-balance' }
  /** They stay outside their bands, because the partitions that could move are too large to fit. */
  | { kind: 'coarse-partitions' };

/** What stops a better balance, and the brokers that it affects. */
export type Obstacle = Cause & { brokers: BrokerId[] };

/** `held` are the hosts that a costlier plan would bring nearer to their bands. */
export function obstaclesIn(
  terrain: readonly Terrain[],
  tolerance: number,
  grace: number,
  held?: ReadonlySet<Host>,
): Obstacle[] {
  const meanShare = (places: readonly Terrain[]) => meanBy(places, ({ host }) => host.band.share);
  const isGrounded = ({ host, floor }: Terrain) => host.band.share < floor + 1e-3;
  const ordinary = terrain.filter(({ giant }) => !giant);
  const even = meanShare(ordinary);
  const someFallShort = ordinary.some(({ host }) => host.band.high < even);
  const evenIfFree = meanShare(ordinary.filter((one) => !isGrounded(one) && one.host.band.share < one.ceiling - 1e-3));

  function shareCause(place: Terrain): Cause | undefined {
    const { host, giant } = place;
    if (giant) return { kind: 'huge-partition', ...pick(giant.piece, ['topic', 'partition', 'bytes']) };
    if (place.floor > even && (host.band.low > even || someFallShort)) return { kind: 'fixed-load' };
    if (isGrounded(place)) return undefined;
    return host.band.low > evenIfFree ? { kind: 'small-rack', rack: host.rack } : undefined;
  }

  function loadCause({ host, roof }: Terrain): Cause | undefined {
    const { share, low, high } = host.band;
    if (roof < high && (host.load < low || roof < even * (1 - tolerance))) return { kind: 'disk-room' };
    if (!isOutside(host)) return undefined;
    if (excessOf(host, host.load) <= grace * share) return { kind: 'slight-drift' };
    return { kind: held?.has(host) ? 'costly-balance' : 'coarse-partitions' };
  }

  const obstacles = new Map<string, Obstacle>();
  for (const place of terrain) {
    for (const cause of [shareCause(place), loadCause(place)]) {
      if (cause) entry(obstacles, JSON.stringify(cause), () => ({ ...cause, brokers: [] })).brokers.push(place.host.id);
    }
  }
  return [...obstacles.values()];
}
