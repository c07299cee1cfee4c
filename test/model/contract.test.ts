import { describe } from 'vitest';
import { kafkaContract } from '../contract.ts';
import { connectModel } from './client.ts';
import { ModelCluster } from './cluster.ts';

describe('the model keeps the contract that real Kafka keeps', () => {
  kafkaContract(() => {
    const cluster = new ModelCluster();
    return {
      kafka: connectModel(cluster),
      createTopic: async (spec) => cluster.createTopic(spec),
      deleteTopic: async (name) => cluster.deleteTopic(name),
      killBroker: async (id) => cluster.kill(id),
      startBroker: async (id) => cluster.start(id),
      async eventually(check) {
        for (let seconds = 0; seconds < 60; seconds++) {
          const outcome = await check().then(
            (value) => ({ value }),
            () => cluster.advance(1000),
          );
          if (outcome) return outcome.value;
        }
        return check();
      },
    };
  });
});
