import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import { present } from '../../src/domain/errors.ts';
import { Metadata } from '../../src/kafka/apis/cluster.ts';
import { metadataRequest } from '../../src/kafka/router.ts';
import { javaPath } from '../tools.ts';
import { type Daemon, freePort, HOST, openWorkspace, type Workspace } from '../workspace.ts';
import { type Grant, setGrants } from './acls.ts';
import { untilAllBrokers, withRouter } from './admin.ts';
import { kafkaJars } from './jars.ts';
import { type ClusterSpec, CONTROLLER_ID, type Properties, propertiesFile, writeNodes } from './nodes.ts';
import { createSecurity, type Security, scramFormatArgs } from './security.ts';

type Options = {
  /** One broker for each entry. */
  racks?: readonly (string | undefined)[];
  firstId?: number;
  /** For every node, the controller included. */
  properties?: Properties;
  /** Adds a SASL_SSL listener, one for mutual TLS, and an authorizer. */
  secure?: boolean;
};

export type SandboxKafka = {
  /** The plaintext listeners, in the order of `brokerIds`. */
  bootstrap: string[];
  brokerIds: number[];
  /** `grant` replaces all of the limited user's rights. */
  secure?: Security & { bootstrap: string[]; mutual: string[]; grant(...grants: Grant[]): Promise<void> };
  /** SIGKILL. Kafka goes on listing the broker for about 3 s. */
  killBroker(id: number): Promise<void>;
  /** SIGTERM: a controlled shutdown. */
  stopBroker(id: number): Promise<void>;
  freezeBroker(id: number): void;
  thawBroker(id: number): void;
  /** Starts it unless it runs, and waits until every broker lists it. */
  startBroker(id: number): Promise<void>;
  killController(): Promise<void>;
  startController(overrides?: Properties): Promise<void>;
  /** Runs one of Apache's tools, and returns its standard output. */
  tool: (className: string, args: readonly string[]) => Promise<string>;
  spawnTool(className: string, args: readonly string[]): Daemon;
  stop(): Promise<void>;
};

/** The class behind `kafka-reassign-partitions.sh`. */
export const REASSIGN_TOOL = 'org.apache.kafka.tools.reassign.ReassignPartitionsCommand';

const JVM_FLAGS = [
  '-Xms64m',
  '-Xmx512m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  // A killed JVM would leave this file in the temporary folder.
  '-XX:-UsePerfData',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

/** Real Apache Kafka on loopback: one controller, and a JVM for each broker so that each can be killed. */
export async function startKafka(options: Options = {}): Promise<SandboxKafka> {
  const [jars, spec] = await Promise.all([kafkaJars(), specify(options)]);
  const workspace = openWorkspace('kafka');
  try {
    return await launch(workspace, jars, spec);
  } catch (error) {
    await workspace.close();
    throw error;
  }
}

async function specify(options: Options): Promise<ClusterSpec> {
  const { racks = ['a', 'b', 'c', 'a', 'b', 'c'], firstId = 1, properties = {}, secure = false } = options;
  const brokers = racks.map(async (rack, index) => {
    const securePorts = secure ? { sasl: await freePort(), mutual: await freePort() } : undefined;
    return { id: firstId + index, rack, port: await freePort(), securePorts };
  });
  // The prefix keeps the id from starting with a dash, which Kafka's tool would take for a flag.
  const clusterId = Buffer.concat([Buffer.from('k'), randomBytes(15)]).toString('base64url');
  return { clusterId, brokers: await Promise.all(brokers), controllerPort: await freePort(), secure, properties };
}

async function launch(workspace: Workspace, jars: string, spec: ClusterSpec): Promise<SandboxKafka> {
  const { dir } = workspace;
  const java = javaPath();
  const security = spec.secure ? await createSecurity(dir) : undefined;
  const allowed = security ? [`-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${security.issuer.keysUrl}`] : [];
  const jvm = [...JVM_FLAGS, ...allowed, `-Djava.io.tmpdir=${dir}`, '-cp', join(jars, '*')];
  const bootstrap = spec.brokers.map(({ port }) => `${HOST}:${port}`);
  const brokerIds = spec.brokers.map(({ id }) => id);
  const nodes = new Map<number, Daemon>();
  const node = (id: number) => present(nodes.get(id), `a Kafka node ${id}`);

  const spawnTool = (className: string, args: readonly string[]) => workspace.start(java, [...jvm, className, ...args]);
  const tool = async (className: string, args: readonly string[]) =>
    (await execa(java, [...jvm, className, ...args], { cwd: dir })).stdout;

  async function startNode(id: number, overrides: Properties = {}): Promise<void> {
    if (nodes.get(id)?.isRunning()) return;
    const flags = Object.entries(overrides).flatMap(([key, value]) => ['--override', `${key}=${String(value)}`]);
    const daemon = spawnTool('kafka.Kafka', [propertiesFile(id), ...flags]);
    nodes.set(id, daemon);
    await daemon.until(() => daemon.output().includes('Kafka Server started'));
  }

  async function startBrokers(ids: readonly number[]): Promise<void> {
    await Promise.all(ids.map((id) => startNode(id)));
    await withRouter(bootstrap, (router) =>
      untilAllBrokers(router, `brokers ${ids.join(', ')}`, async (send) => {
        const { brokers } = await send(Metadata, metadataRequest([]));
        return ids.every((id) => brokers.some(({ nodeId }) => nodeId === id));
      }),
    );
  }

  await writeNodes(dir, spec, security);
  const format = ['format', '--cluster-id', spec.clusterId, '--config', propertiesFile(CONTROLLER_ID)];
  await tool('kafka.tools.StorageTool', [...format, ...(security ? scramFormatArgs(security) : [])]);
  await Promise.all([startNode(CONTROLLER_ID), startBrokers(brokerIds)]);

  return {
    bootstrap,
    brokerIds,
    secure: security && {
      ...security,
      bootstrap: spec.brokers.map(({ securePorts }) => `${HOST}:${present(securePorts).sasl}`),
      mutual: spec.brokers.map(({ securePorts }) => `${HOST}:${present(securePorts).mutual}`),
      grant: (...grants) => setGrants(bootstrap, grants),
    },
    killBroker: (id) => node(id).end('SIGKILL'),
    stopBroker: (id) => node(id).end('SIGTERM'),
    freezeBroker: (id) => node(id).signal('SIGSTOP'),
    thawBroker: (id) => node(id).signal('SIGCONT'),
    startBroker: (id) => startBrokers([id]),
    killController: () => node(CONTROLLER_ID).end('SIGKILL'),
    startController: (overrides) => startNode(CONTROLLER_ID, overrides),
    tool,
    spawnTool,
    stop() {
      security?.issuer.close();
      return workspace.close();
    },
  };
}
