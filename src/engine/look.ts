import { present } from '../domain/errors.ts';
import { type Actor, atTerminal } from '../domain/policy.ts';
import type { View } from '../domain/view.ts';
import type { Command, Looking } from '../operations/command.ts';
import { parse } from '../operations/grammar/grammar.ts';
import { COMMANDS } from '../operations/registry.ts';
import { chooseCluster } from './clusters.ts';
import type { Asker, Planning } from './propose.ts';

export const commandsFor = (actor: Actor): Command[] =>
  COMMANDS.filter(({ terminalOnly }) => !terminalOnly || atTerminal(actor));

/** Answers a look. It takes the words, so that it can run on another thread. */
export async function report(
  deps: Planning & { probes?: Looking['probes'] },
  words: string,
  { actor, channel }: Asker,
): Promise<View> {
  const { command, args } = parse(words, COMMANDS);
  return present(command.type === 'look' ? command : undefined, 'a look').report(args, {
    actor,
    now: deps.now(),
    wait: deps.wait,
    probes: deps.probes ?? (() => Promise.resolve([])),
    commands: commandsFor(actor),
    history: deps.store,
    async cluster() {
      const chosen = chooseCluster(deps.clusters, args.cluster as string | undefined, channel);
      return { policy: chosen.policy, kafka: await chosen.kafka() };
    },
  });
}
