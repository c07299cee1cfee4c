import { defineConfig } from 'vitest/config';

/** One Kafka cluster, shared by every file of the folder, one file at a time. */
const onRealKafka = (name: string, groupOrder: number, ...more: string[]) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`, ...more],
    isolate: false,
    fileParallelism: false,
    sequence: { groupOrder },
    testTimeout: 180_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{real,slow,versions}/**'],
          testTimeout: 60_000,
          // Vitest would leave a core idle, and much of these tests' time is waiting.
          maxWorkers: '100%',
        },
      },
      onRealKafka('real', 1),
      onRealKafka('slow', 2),
      onRealKafka('versions', 3, 'test/real/{contract,logins,secure,shrink}.test.ts'),
    ],
  },
});
