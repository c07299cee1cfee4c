import { api } from '../wire/api.ts';
import { array, bool, int8, int16, int32, nullable, string, structs } from '../wire/types.ts';

const resource = { resourceType: int8, resourceName: string };

export const DescribeConfigs = api({
  name: 'DescribeConfigs',
  key: 32,
  versions: [4, 4],
  flexibleSince: 4,
  isBulky: ({ resources }) => resources.length > 100,
  request: {
    resources: structs({ ...resource, configurationKeys: nullable(array(string)) }),
    includeSynonyms: bool,
    includeDocumentation: bool,
  },
  response: {
    throttleTimeMs: int32,
    results: structs({
      errorCode: int16,
      errorMessage: nullable(string),
      ...resource,
      configs: structs({
        name: string,
        value: nullable(string),
        readOnly: bool,
        configSource: int8,
        isSensitive: bool,
        synonyms: structs({ name: string, value: nullable(string), source: int8 }),
        configType: int8,
        documentation: nullable(string),
      }),
    }),
  },
});

export const IncrementalAlterConfigs = api({
  name: 'IncrementalAlterConfigs',
  key: 44,
  versions: [1, 1],
  flexibleSince: 1,
  writes: true,
  forwarded: true,
  request: {
    resources: structs({
      ...resource,
      configs: structs({ name: string, configOperation: int8, value: nullable(string) }),
    }),
    validateOnly: bool,
  },
  response: {
    throttleTimeMs: int32,
    responses: structs({ errorCode: int16, errorMessage: nullable(string), ...resource }),
  },
});
