import { sum, sumBy } from 'es-toolkit';
import type { BrokerId, LogDir } from '../../domain/cluster.ts';
import { present } from '../../domain/errors.ts';
import { raise } from '../../domain/maps.ts';
import { dirsOf, replicasOf, type Seen, without } from '../../domain/seen.ts';
import { ratesOn } from '../../domain/throttle.ts';
import { judge } from '../../placement/judge.ts';
import type { Site } from '../../placement/model.ts';
import type { Survey } from '../planning/survey.ts';

export type BrokerLoad = {
  id: BrokerId;
  rack?: string;
  state: 'up' | 'cordoned' | 'down';
  /** Whether it said what is on its disks. */
  answered: boolean;
  /** On its disks, or for a broker that does not say, what the other replicas suggest. */
  bytes: number;
  replicas: number;
  leaders: number;
  preferredLeaders: number;
  /** Not counting replicas that are still being copied. */
  outOfSync: number;
  /** Of its fullest volume. */
  disk?: { usedShare: number; freeBytes: number };
  offlineDirs: string[];
  /** The lower of its replication rates, in bytes a second. */
  throttle?: number;
};

const STATES = { open: 'up', closed: 'cordoned', dead: 'down' } satisfies Record<Site['state'], BrokerLoad['state']>;

/** The layout as it stands, judged as if it were a plan. */
export const judgeAsIs = ({ sites, pieces }: Survey) =>
  judge(
    sites,
    [...pieces.values()].flat().map((piece) => ({ ...piece, target: piece.replicas })),
  );

export function loadsOf(seen: Seen, survey: Survey, judged = judgeAsIs(survey)): BrokerLoad[] {
  const [leaders, outOfSync] = [new Map<BrokerId, number>(), new Map<BrokerId, number>()];

  for (const { name, partitions } of seen.topics.values()) {
    for (const [partition, replicas] of replicasOf(seen, name).entries()) {
      const { leader, isr } = present(partitions[partition]);
      if (leader !== undefined) raise(leaders, leader, 1);
      for (const id of without(replicas, isr)) raise(outOfSync, id, 1);
    }
  }
  return judged.loads.map(({ id, before }) => {
    const dirs = dirsOf(seen, id);
    const rates = ratesOn(seen, [id]).map(({ rate }) => rate);
    return {
      id,
      rack: seen.brokers.find((broker) => broker.id === id)?.rack,
      state: STATES[present(survey.sites.find((site) => site.id === id)).state],
      answered: dirs !== undefined,
      // A cluster file's brokers share one table of sizes, and have no real disks.
      bytes: dirs && !dirs.some(isBoundless) ? sumBy(dirs, bytesIn) : before.bytes,
      replicas: before.replicas,
      leaders: leaders.get(id) ?? 0,
      preferredLeaders: before.leaders,
      outOfSync: outOfSync.get(id) ?? 0,
      disk: fullest(dirs?.filter((dir) => !isBoundless(dir)) ?? []),
      offlineDirs: dirs?.flatMap(({ offline, path }) => (offline ? path : [])) ?? [],
      throttle: rates.length > 0 ? Math.min(...rates) : undefined,
    };
  });
}

const isBoundless = ({ volume }: LogDir) => volume?.totalBytes === Number.MAX_SAFE_INTEGER;

const bytesIn = ({ sizes }: LogDir) => sumBy([...sizes.values()], (topic) => sum([...topic.values()]));

const fullest = (dirs: readonly LogDir[]): BrokerLoad['disk'] =>
  dirs
    .flatMap(({ volume }) =>
      volume ? { usedShare: 1 - volume.usableBytes / volume.totalBytes, freeBytes: volume.usableBytes } : [],
    )
    .sort((a, b) => b.usedShare - a.usedShare)[0];
