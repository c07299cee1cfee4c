import { once } from 'node:events';
import { relative } from 'node:path';
import { DEMO_COMMAND, DEMO_HINTS, DEMO_TOPICS } from './demo-topics.ts';
import { startKafka } from './kafka/cluster.ts';
import { createTopics, startTraffic } from './kafka/data.ts';
import { startRedis } from './redis.ts';
import { startSlack } from './slack/server.ts';
import { openSteward, PROGRAM } from './steward.ts';
import { ensureTools } from './tools.ts';

await ensureTools(['java', 'maven', 'redis']);
console.log('Starting six Kafka brokers, Redis and a stand-in for Slack. This takes about half a minute.');
const [kafka, redis, slack] = await Promise.all([startKafka(), startRedis(), startSlack({ hints: DEMO_HINTS })]);
await createTopics(kafka.bootstrap, DEMO_TOPICS);
const traffic = await startTraffic(kafka.bootstrap, ['biz-orders', 'biz-payments'], 100_000);
const steward = openSteward({ brokers: kafka.bootstrap, redisUrl: redis.url, env: slack.env });
await steward.serve();

console.log(`
Open ${slack.pageUrl} and type

  ${DEMO_COMMAND}

then switch to the Approver, and approve. The page offers more to try, and the same works from another terminal:

  node ${relative('.', PROGRAM)} --config ${steward.configFile} scale 'biz-*' replicas=3

Ctrl-C stops everything.`);

// npm passes a Ctrl-C on as well, and the second one must not cut the clean-up short.
process.on('SIGINT', () => undefined);
await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await traffic.stop();
await Promise.all([steward.close(), kafka.stop(), redis.stop(), slack.close()]);
console.log('Stopped.');
