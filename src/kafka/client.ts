import type { Kafka, KafkaAccess } from '../domain/kafka.ts';
import { groups } from './groups.ts';
import { clusterRights, layout } from './layout.ts';
import { logDirs } from './log-dirs.ts';
import { findRecords, offsets, truncate } from './logs.ts';
import { commit, committed } from './offsets.ts';
import { addPartitions, elect, moves, reassign } from './partitions.ts';
import { createRouter } from './router.ts';
import { configure, settings } from './settings.ts';
import { allowsDeletion, createTopic, deleteTopic } from './topics.ts';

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
    committed: (ids, kind) => committed(router, ids, kind),
    offsets: (partitions, edge) => offsets(router, partitions, edge),
    findRecords: (partitions, which) => findRecords(router, partitions, which),
    wouldCreate: (items) => createTopic(router, items, true),
    wouldConfigure: (items) => configure(router, items, true),
    allowsDeletion: () => allowsDeletion(router),
    reassign: (items) => reassign(router, items),
    configure: (items) => configure(router, items),
    addPartitions: (items) => addPartitions(router, items),
    elect: (items) => elect(router, items),
    commit: (items) => commit(router, items),
    createTopic: (items) => createTopic(router, items),
    deleteTopic: (items) => deleteTopic(router, items),
    truncate: (items) => truncate(router, items),
    close() {
      router.close();
      return Promise.resolve();
    },
  };
}
