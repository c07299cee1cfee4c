const ADAPTERS = ['kafka', 'redis', 'slack', 'cli', 'config'];

/** Each layer may import its own folders and those before it. The files at the top of src wire them together. */
const LAYERS = [['domain'], ['placement', 'steps'], ['operations', 'alerts', 'views'], ['engine'], ADAPTERS];

const folders = (names) => `^src/(${names.join('|')})/`;

const onlyIn = (folder, packages) => ({
  name: `${folder}-libraries`,
  severity: 'error',
  from: { pathNot: folders([folder]) },
  to: { path: `node_modules/(${packages})/` },
});

module.exports = {
  forbidden: [
    ...LAYERS.map((layer, index) => ({
      name: 'one-way',
      severity: 'error',
      from: { path: folders(layer) },
      to: { path: '^(src|sandbox|bench|test)/', pathNot: folders(LAYERS.slice(0, index + 1).flat()) },
    })),
    {
      name: 'adapters-apart',
      severity: 'error',
      from: { path: folders(ADAPTERS) },
      to: { path: folders(ADAPTERS), pathNot: '^src/$1/' },
    },
    {
      name: 'pure-core',
      severity: 'error',
      from: { path: folders(LAYERS.slice(0, 3).flat()) },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|zlib)$' },
    },
    onlyIn('kafka', 'kafkajs'),
    onlyIn('redis', 'ioredis|bullmq'),
    onlyIn('slack', '@slack/[^/]+'),
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules' } },
};
