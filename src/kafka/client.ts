import type { Kafka, KafkaAccess, Rejection } from '../domain/kafka.ts';
import { rejections } from './batches.ts';
import { orNotOffered } from './failure.ts';
import { groups } from './groups.ts';
import { clusterRights, layout } from './layout.ts';
import { logDirs } from './log-dirs.ts';
import { findRecords, offsets, truncate } from './logs.ts';
import { commit, committed } from './offsets.ts';
import { addPartitions, elect, moves, reassign } from './partitions.ts';
import { createRouter } from './router.ts';
import { configure, settings } from './settings.ts';
import { allowsDeletion, createTopic, deleteTopic } from './topics.ts';

const writing =
  <Item>(write: (items: readonly Item[]) => Promise<Rejection<Item>[]>): typeof write =>
  (items) =>
    orNotOffered(write(items), (failure) => rejections(items, () => failure));

/** Connects on first use, and again whenever it must. */
export function connectKafka(access: KafkaAccess): Kafka {
  const router = createRouter(access);
  return {
    layout: (topics) => layout(router, topics),
    moves: () => moves(router),
    logDirs: (brokers, only) => logDirs(router, brokers, only),
    settings: (resources, keys) =>
      orNotOffered(settings(router, resources, keys), (failure) => resources.map(() => ({ ok: false, failure }))),
    clusterRights: () => clusterRights(router),
    groups: () => groups(router),
    committed: (ids, kind) => committed(router, ids, kind),
    offsets: (partitions, edge) => offsets(router, partitions, edge),
    findRecords: (partitions, which) => findRecords(router, partitions, which),
    wouldCreate: writing((items) => createTopic(router, items, true)),
    wouldConfigure: writing((items) => configure(router, items, true)),
    allowsDeletion: () => allowsDeletion(router),
    reassign: writing((items) => reassign(router, items)),
    configure: writing((items) => configure(router, items)),
    addPartitions: writing((items) => addPartitions(router, items)),
    elect: writing((items) => elect(router, items)),
    commit: writing((items) => commit(router, items)),
    createTopic: writing((items) => createTopic(router, items)),
    deleteTopic: writing((items) => deleteTopic(router, items)),
    truncate: writing((items) => truncate(router, items)),
    close() {
      router.close();
      return Promise.resolve();
    },
  };
}
