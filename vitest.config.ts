import { defineConfig } from 'vitest/config';

/** One Kafka cluster, shared by every file of the folder, one file at a time. */
const onRealKafka = (name: string, groupOrder: number) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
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
        test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/{real,slow}/**'], testTimeout: 60_000 },
      },
      onRealKafka('real', 1),
      onRealKafka('slow', 2),
    ],
  },
});
