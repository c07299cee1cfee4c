import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url));
const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies';

// Kafka 3 brings a second logging back end, which would displace the simple one.
const COPY_OPTIONS = ['-DoutputDirectory=jars', '-DexcludeArtifactIds=slf4j-reload4j'];

export const DEFAULT_KAFKA_VERSION = '4.4.0';
export const KAFKA_VERSION = process.env.KAFKA_VERSION ?? DEFAULT_KAFKA_VERSION;

/** The folder of Apache Kafka's jars, fetched on first use. */
export const kafkaJars = (version = KAFKA_VERSION) => jarsOf('kafka', ['kafka_2.13', 'kafka-tools'], version);

/** What a Kafka Streams application needs. It is large, and only the slow tests want it. */
export const streamsJars = () => jarsOf('streams', ['kafka-streams'], KAFKA_VERSION);

/** MirrorMaker 2, for the benchmark of forwarding. */
export const mirrorJars = () => jarsOf('mirror', ['connect-mirror', 'connect-runtime'], '4.1.2');

async function jarsOf(name: string, artifacts: readonly string[], version: string): Promise<string> {
  const jars = join(CACHE, `${name}-${version}`);
  if (existsSync(jars)) return jars;

  console.log(`Fetching Apache Kafka ${version} with Maven into ${jars}`);
  await mkdir(CACHE, { recursive: true });
  // Renamed only when whole, so that an interrupted download is never taken for the cache.
  const cwd = await mkdtemp(join(CACHE, 'fetch-'));
  try {
    await writeFile(join(cwd, 'pom.xml'), pom(artifacts, version));
    await execa('mvn', ['--batch-mode', '--quiet', COPY_DEPENDENCIES, ...COPY_OPTIONS], { cwd });
    await rename(join(cwd, 'jars'), jars);
  } catch (error) {
    const fetchedByAnother = existsSync(jars);
    if (!fetchedByAnother) throw error;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
  return jars;
}

const dependency = (group: string, artifact: string, version: string) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;

const pom = (artifacts: readonly string[], version: string) => `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>steward</groupId><artifactId>sandbox</artifactId><version>0</version>
  <dependencies>
    ${artifacts.map((artifact) => dependency('org.apache.kafka', artifact, version)).join('')}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;
