const modules = import.meta.glob(['../../src/kafka/apis/*.ts', '../../sandbox/kafka/admin.ts'], { eager: true });

/** Found rather than listed, so that a new declaration cannot go unchecked. */
export const APIS = Object.values(modules)
  .flatMap((exported) => Object.values(exported))
  .filter((value) => 'flexibleSince' in value);
