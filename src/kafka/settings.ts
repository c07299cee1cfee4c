import type { BrokerId, Resource, Settings } from '../domain/cluster.ts';
import { present } from '../domain/errors.ts';
import type { Answer, Failure, Rejection, Writes } from '../domain/kafka.ts';
import { groupBy } from '../domain/maps.ts';
import { THROTTLE_KEYS } from '../domain/throttle.ts';
import { DescribeConfigs, IncrementalAlterConfigs } from './apis/configs.ts';
import { inBatches, rejections } from './batches.ts';
import { failureOf } from './failure.ts';
import type { Brokers, Router } from './router.ts';
import type { Send } from './session.ts';
import { MAX_STRING_BYTES, type Value } from './wire/types.ts';

type Change = Writes['configure'];
type Described = Value<typeof DescribeConfigs.response>['results'][number];
type WireResource = { resourceType: number; resourceName: string };

const RESOURCE_TYPE = { topic: 2, broker: 4 };
/** DYNAMIC_TOPIC_CONFIG and DYNAMIC_BROKER_CONFIG. */
const OWN_SOURCE = { topic: 1, broker: 2 };
const BUILT_IN = 5;
const SET = 0;
const DELETE = 1;

const toWire = ({ type, name }: Resource): WireResource => ({ resourceType: RESOURCE_TYPE[type], resourceName: name });
const wireKey = ({ resourceType, resourceName }: WireResource) => `${resourceType}:${resourceName}`;
const keyOf = (resource: Resource) => wireKey(toWire(resource));

/** A broker's settings live on that broker. Those of topics, and the cluster's defaults (named ''), go through any. */
const ownerOf = ({ type, name }: Resource): BrokerId | undefined =>
  type === 'broker' && name !== '' ? Number(name) : undefined;

/** Runs `work` once for each broker that `items` need; `failed` stands in for it where the broker is away. */
async function onOwners<Item extends { resource: Resource }, Result>(
  router: Router,
  items: readonly Item[],
  work: (send: Send, items: readonly Item[]) => Promise<Result[]>,
  failed: (item: Item, failure: Failure) => Result,
): Promise<Result[]> {
  let brokers: Promise<Brokers> | undefined;
  const results = [...groupBy(items, ({ resource }) => ownerOf(resource))].map(async ([owner, group]) => {
    if (owner === undefined) return work(router.send, group);
    const answer = await (await (brokers ??= router.brokers())).ask(owner, (send) => work(send, group));
    return answer.ok ? answer.value : group.map((item) => failed(item, answer.failure));
  });
  return (await Promise.all(results)).flat();
}

export async function settings(
  router: Router,
  resources: readonly Resource[],
  keys?: readonly string[],
): Promise<Answer<Settings>[]> {
  // Kafka would take an empty list for every key.
  if (keys?.length === 0) return resources.map(() => ({ ok: true, value: {} }));
  const answers = await onOwners(
    router,
    resources.map((resource) => ({ resource })),
    async (send, items) => {
      const { results } = await send(DescribeConfigs, {
        resources: items.map(({ resource }) => ({ ...toWire(resource), configurationKeys: keys ?? null })),
        includeSynonyms: keys === undefined || items.some(({ resource }) => resource.type === 'broker'),
        includeDocumentation: false,
      });
      return results.map((result) => [wireKey(result), toAnswer(result, keys === undefined)] as const);
    },
    ({ resource }, failure) => [keyOf(resource), { ok: false, failure }] as const,
  );
  const byResource = new Map(answers);
  return resources.map((resource) => present(byResource.get(keyOf(resource)), `the settings of ${resource.name}`));
}

/**
 * While a broker applies a change, it can give a rate's old value with its new source, and ours would then pass for the
 * cluster's default. A synonym's value and source belong together, and a rate has no built-in one.
 */
function settledValue({ name, value, configSource, synonyms }: Described['configs'][number]): string | null {
  if (!THROTTLE_KEYS.broker.includes(name)) return value;
  return configSource === BUILT_IN ? null : (synonyms[0]?.value ?? value);
}

function toAnswer(result: Described, withBeneath: boolean): Answer<Settings> {
  const failure = failureOf(result);
  if (failure) return { ok: false, failure };
  const ownSource = OWN_SOURCE[result.resourceType === RESOURCE_TYPE.topic ? 'topic' : 'broker'];
  const entries = result.configs.flatMap((config) => {
    const { name, configSource, synonyms } = config;
    const value = settledValue(config);
    const own = configSource === ownSource;
    const beneath = withBeneath && own && synonyms.find(({ source }) => source !== ownSource)?.value;
    return value === null ? [] : [[name, { value, own, ...(beneath && { beneath }) }] as const];
  });
  return { ok: true, value: Object.fromEntries(entries) };
}

export async function configure(
  router: Router,
  changes: readonly Change[],
  validateOnly = false,
): Promise<Rejection<Change>[]> {
  const rejected = await onOwners(
    router,
    changes.filter((change) => !oversized(change)),
    (send, items) =>
      inBatches(
        items,
        (change) => Object.keys(change.settings).length,
        (batch) => alter(send, batch, validateOnly),
      ),
    (item, failure) => ({ item, failure }),
  );
  return [...rejections(changes, oversized), ...rejected];
}

/** A broker would hang up on the whole request rather than answer it. */
function oversized(change: Change): Failure | undefined {
  const [key] =
    Object.entries(change.settings).find(([, value]) => Buffer.byteLength(value ?? '') > MAX_STRING_BYTES) ?? [];
  if (key === undefined) return undefined;
  return { code: 'INVALID_CONFIG', message: `${key} is over Kafka's ${MAX_STRING_BYTES} bytes`, transient: false };
}

async function alter(send: Send, changes: readonly Change[], validateOnly: boolean): Promise<Rejection<Change>[]> {
  // Kafka refuses a resource that is named twice, so its changes are merged.
  const resources = [...groupBy(changes, ({ resource }) => keyOf(resource)).values()].map((group) => ({
    ...toWire(present(group[0]).resource),
    configs: [...new Map(group.flatMap((change) => Object.entries(change.settings)))].map(([name, value]) => {
      return { name, configOperation: value === null ? DELETE : SET, value };
    }),
  }));
  const { responses } = await send(IncrementalAlterConfigs, { resources, validateOnly });
  const failures = new Map(responses.map((response) => [wireKey(response), failureOf(response)]));
  return rejections(changes, ({ resource }) => failures.get(keyOf(resource)));
}
