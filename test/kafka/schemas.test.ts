import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { strFromU8, unzipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { DEFAULT_KAFKA_VERSION, kafkaJars } from '../../sandbox/kafka/jars.ts';
import { ConsumerProtocolAssignment, ConsumerProtocolSubscription } from '../../src/kafka/apis/groups.ts';
import { APIS } from './apis.ts';

const jar = join(await kafkaJars(DEFAULT_KAFKA_VERSION), `kafka-clients-${DEFAULT_KAFKA_VERSION}.jar`);
const files = unzipSync(readFileSync(jar), { filter: ({ name }) => name.startsWith('common/message/') });
const schemaOf = (name) => JSON.parse(strFromU8(files[`common/message/${name}.json`]).replace(/^\s*\/\/.*$/gm, ''));

/** Ranges are written `3`, `3+`, `3-5` or `none`. */
function covers(versions = 'none', version) {
  const [from, to = versions.endsWith('+') ? Infinity : from] = versions.split('-').map((n) => Number.parseInt(n));
  return from <= version && version <= to;
}

/** Kafka's untagged fields at one version, as [name, type, nullable]. */
function published(schema, version, fields = schema.fields) {
  return fields
    .filter((field) => covers(field.versions, version) && !covers(field.taggedVersions, version))
    .map((field) => {
      const base = field.type.replace('[]', '');
      const inner = field.fields ?? schema.commonStructs?.find(({ name }) => name === base)?.fields;
      const type = inner ? published(schema, version, inner) : base;
      const name = field.name[0].toLowerCase() + field.name.slice(1);
      return [name, field.type === base ? type : { item: type }, covers(field.nullableVersions, version)];
    });
}

function declared(shape, version) {
  if (shape.item) return { item: declared(shape.item, version) };
  if (!shape.fields) return shape.name;
  return Object.entries(shape.fields)
    .filter(([, field]) => version >= (field.since ?? 0))
    .map(([name, field]) => [name, declared(field, version), field.nullable ?? false]);
}

describe.each(APIS)('$name', (api) => {
  it.each(range(api.versions[0], api.versions[1] + 1))("matches Kafka's schemas at version %i", (version) => {
    for (const [suffix, type] of Object.entries({ Request: api.request, Response: api.response })) {
      const schema = schemaOf(api.name + suffix);
      expect(schema.apiKey).toBe(api.key);
      expect(covers(schema.validVersions, version)).toBe(true);
      expect(schema.flexibleVersions).toBe(api.flexibleSince === Infinity ? 'none' : `${api.flexibleSince}+`);
      expect(declared(type.shape, version)).toEqual(published(schema, version));
    }
  });
});

it.each(Object.entries({ ConsumerProtocolSubscription, ConsumerProtocolAssignment }))(
  '%s starts the same way at every version',
  (name, type) => {
    const schema = schemaOf(name);
    expect(schema).toMatchObject({ validVersions: '0-3', flexibleVersions: 'none' });
    for (const version of range(4))
      expect(declared(type.shape, version)).toEqual(published(schema, version).slice(0, 1));
  },
);
