// Requests that only the sandbox makes. kafkajs's admin client would fail while any partition is leaderless.
import pWaitFor from 'p-wait-for';
import { failureOf, type Outcome } from '../../src/kafka/failure.ts';
import { createRouter, type Router } from '../../src/kafka/router.ts';
import type { Send } from '../../src/kafka/session.ts';
import { api } from '../../src/kafka/wire/api.ts';
import { int8, int16, int32, nullable, string, structs } from '../../src/kafka/wire/types.ts';

const outcome = { errorCode: int16, errorMessage: nullable(string) };
const write = { writes: true, forwarded: true } as const;

const resource = { resourceType: int8, resourceName: string, resourcePatternType: int8 };
const entry = { principal: string, host: string, operation: int8, permissionType: int8 };

export const CreateAcls = api({
  name: 'CreateAcls',
  key: 30,
  versions: [2, 2],
  flexibleSince: 2,
  ...write,
  request: { creations: structs({ ...resource, ...entry }) },
  response: { throttleTimeMs: int32, results: structs(outcome) },
});

const aclFilter = {
  resourceTypeFilter: int8,
  resourceNameFilter: nullable(string),
  patternTypeFilter: int8,
  principalFilter: nullable(string),
  hostFilter: nullable(string),
  operation: int8,
  permissionType: int8,
};

export const DescribeAcls = api({
  name: 'DescribeAcls',
  key: 29,
  versions: [2, 2],
  flexibleSince: 2,
  request: aclFilter,
  response: {
    throttleTimeMs: int32,
    ...outcome,
    resources: structs({ resourceType: int8, resourceName: string, patternType: int8, acls: structs(entry) }),
  },
});

export const DeleteAcls = api({
  name: 'DeleteAcls',
  key: 31,
  versions: [2, 2],
  flexibleSince: 2,
  ...write,
  request: { filters: structs(aclFilter) },
  response: {
    throttleTimeMs: int32,
    filterResults: structs({
      ...outcome,
      matchingAcls: structs({ ...outcome, resourceType: int8, resourceName: string, patternType: int8, ...entry }),
    }),
  },
});

export async function withRouter<T>(bootstrap: readonly string[], work: (router: Router) => Promise<T>): Promise<T> {
  const router = createRouter({ brokers: bootstrap });
  try {
    return await work(router);
  } finally {
    router.close();
  }
}

export function expectSuccess(outcomes: readonly Outcome[], ...harmless: string[]): void {
  const failure = outcomes.map((each) => failureOf(each, ...harmless)).find(Boolean);
  if (failure) throw new Error(`${failure.code}: ${failure.message}`);
}

/** Each broker's copy of the metadata trails the controller's by its own margin. Those that are away are passed over. */
export async function untilAllBrokers(router: Router, what: string, shows: (send: Send) => Promise<boolean>) {
  const agree = async () => {
    const brokers = await router.brokers();
    const answers = await Promise.all(brokers.ids.map((id) => brokers.ask(id, shows)));
    return answers.every((answer) => !answer.ok || answer.value);
  };
  await pWaitFor(agree, { timeout: { milliseconds: 120_000, message: `Not every broker shows ${what}` } });
}
