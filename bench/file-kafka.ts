// Takes the place of src/kafka/client.ts in the large-plan benchmark. The broker `large:1` is the file large.json.
import { readFileSync } from 'node:fs';
import { parseClusterFile } from '../src/domain/cluster-file.ts';
import type { Kafka, KafkaAccess } from '../src/domain/kafka.ts';
import { connectKafka as connectToBrokers } from '../src/kafka/client.ts';
import { clusterInFile } from '../src/operations/reading/file-cluster.ts';

const PATH = 'large.json';

export const connectKafka = (access: KafkaAccess): Kafka =>
  access.brokers.includes('large:1')
    ? clusterInFile(PATH, parseClusterFile(PATH, readFileSync(PATH, 'utf8')))
    : connectToBrokers(access);
