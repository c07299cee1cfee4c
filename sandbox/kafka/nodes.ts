import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HOST } from '../workspace.ts';
import { KAFKA_VERSION } from './jars.ts';
import { AUTHORIZER_PROPERTIES, listenerProperties, type Security } from './security.ts';

export type Properties = Readonly<Record<string, string | number | boolean>>;
type BrokerSpec = {
  id: number;
  rack: string | undefined;
  port: number;
  securePorts?: { sasl: number; mutual: number };
};
export type ClusterSpec = {
  clusterId: string;
  controllerPort: number;
  brokers: readonly BrokerSpec[];
  secure: boolean;
  properties: Properties;
};

export const CONTROLLER_ID = 9999;

export const propertiesFile = (id: number) => `${id}.properties`;

/** Writes each node's properties into `dir`. The controller's data folder is left for Kafka's own tool to format. */
export async function writeNodes(dir: string, cluster: ClusterSpec, security?: Security): Promise<void> {
  const write = (path: string, properties: Properties) => {
    const lines = Object.entries(properties).map(([key, value]) => `${key}=${String(value)}\n`);
    return writeFile(join(dir, path), lines);
  };
  const writeNode = (id: number, own: Properties) =>
    write(propertiesFile(id), {
      'node.id': id,
      'log.dirs': join(dir, `data-${id}`),
      ...shared(cluster),
      ...own,
      ...cluster.properties,
    });

  await writeNode(CONTROLLER_ID, {
    'process.roles': 'controller',
    listeners: `CONTROLLER://${HOST}:${cluster.controllerPort}`,
  });
  for (const broker of cluster.brokers) {
    await writeNode(broker.id, brokerProperties(broker, security));
    await mkdir(join(dir, `data-${broker.id}`));
    await write(`data-${broker.id}/meta.properties`, {
      version: 1,
      'cluster.id': cluster.clusterId,
      'node.id': broker.id,
    });
  }
}

function shared({ controllerPort, brokers, secure }: ClusterSpec): Properties {
  const copies = Math.min(3, brokers.length);
  return {
    'controller.quorum.voters': `${CONTROLLER_ID}@${HOST}:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL',
    // A dead broker is fenced in 3 s rather than 9.
    'broker.session.timeout.ms': 3000,
    'broker.heartbeat.interval.ms': 500,
    // These keep a laptop's cluster light. Replication is left at Kafka's defaults, which the benchmarks must see.
    'log.cleaner.dedupe.buffer.size': 2 * 1024 * 1024,
    'log.index.size.max.bytes': 256 * 1024,
    'group.initial.rebalance.delay.ms': 0,
    'offsets.topic.num.partitions': 3,
    'offsets.topic.replication.factor': copies,
    'transaction.state.log.num.partitions': 3,
    'transaction.state.log.replication.factor': copies,
    'transaction.state.log.min.isr': 1,
    'share.coordinator.state.topic.num.partitions': 3,
    'share.coordinator.state.topic.replication.factor': copies,
    'share.coordinator.state.topic.min.isr': 1,
    // Kafka 3 offers the new consumer protocol only when asked.
    ...(KAFKA_VERSION.startsWith('3.9') && { 'group.coordinator.rebalance.protocols': 'classic,consumer' }),
    ...(secure && AUTHORIZER_PROPERTIES),
  };
}

function brokerProperties({ rack, port, securePorts }: BrokerSpec, security: Security | undefined): Properties {
  const secure = securePorts ? [`SASL_SSL://${HOST}:${securePorts.sasl}`, `SSL://${HOST}:${securePorts.mutual}`] : [];
  return {
    'process.roles': 'broker',
    listeners: [`PLAINTEXT://${HOST}:${port}`, ...secure].join(),
    ...(security && listenerProperties(security)),
    ...(rack !== undefined && { 'broker.rack': rack }),
  };
}
