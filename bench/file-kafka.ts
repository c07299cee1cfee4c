// Takes the place of src/kafka/client.ts in the large-plan benchmark. The broker `large:1` is the file large.json.
import { readFileSync } from 'node:fs';
import { parseClusterFile } from '../src/domain/cluster-file.ts';
import type { Kafka } from '../src/domain/kafka.ts';
import { clusterInFile } from '../src/operations/reading/file-cluster.ts';

export function connectKafka({ brokers }: { brokers: readonly string[] }): Kafka {
  const path = brokers.join().replace(/:1$/, '.json');
  return clusterInFile(path, parseClusterFile(path, readFileSync(path, 'utf8')));
}
