import type { Kafka, KafkaAccess } from '../domain/kafka.ts';
import { groups } from './groups.ts';
import { clusterRights, layout } from './layout.ts';
import { logDirs } from './log-dirs.ts';
import { commit, committed, endOffsets } from './offsets.ts';
import { addPartitions, elect, moves, reassign } from './partitions.ts';
import { createRouter } from './router.ts';
import { configure, settings } from './settings.ts';

/** Connects on first use, and again whenever it must. */
export function connectKafka(access: KafkaAccess): Kafka {
  const router = createRouter(access);
  return {
    layout: (topics) => layout(router, topics),
    moves: () => moves(router),
    logDirs: (brokers, only) => logDirs(router, brokers, only),
    settings: (resources, keys) => settings(router, resources, keys),
    clusterRights: () => clusterRights(router),
    groups: () => groups(router),
    committed: (ids) => committed(router, ids),
    endOffsets: (partitions) => endOffsets(router, partitions),
    reassign: (items) => reassign(router, items),
    configure: (items) => configure(router, items),
    addPartitions: (items) => addPartitions(router, items),
    elect: (items) => elect(router, items),
    commit: (items) => commit(router, items),
    close() {
      router.close();
      return Promise.resolve();
    },
  };
}
