import { uniq } from 'es-toolkit';
import { Refusal, Unreachable } from '../../domain/errors.ts';
import type { KafkaReader } from '../../domain/kafka.ts';
import { lagOfGroup, topicsReadBy } from '../../domain/lag.ts';
import { didYouMean } from '../../domain/names.ts';
import { clip, fullStop } from '../../domain/wording.ts';
import { lagDetail, lagList } from '../../views/lag.ts';
import { look } from '../command.ts';
import { cluster, optional, phrase, positional } from '../grammar/fields.ts';
import { hiddenGroups, lookAt } from '../reading/glance.ts';
import { observeLogs, observeReaders, partitionsOf } from '../reading/observe.ts';

export const lag = look({
  name: 'lag',
  summary: 'shows how far behind every group is, or one group by partition',
  example: 'billing',
  fields: { group: optional(positional(phrase('<group>', "the group's id"))), cluster },
  async report(args, looking) {
    const { kafka, audience } = await lookAt(args, looking);
    const [listed, unread] = await Promise.all([kafka.groups().catch(explainSilence), hiddenGroups(kafka)]);
    const wanted = listed.filter(({ id }) => id === (args.group ?? id));
    const groups = await lagOfGroups({ ...kafka, groups: () => Promise.resolve(wanted) });
    if (args.group === undefined) return lagList(audience, groups, unread);
    if (groups[0]) return lagDetail(audience, groups[0]);

    const ids = listed.map(({ id }) => id);
    const near = didYouMean(args.group, ids);
    const unseen = unread.map((what) => ` Steward cannot see ${what}.`).join('');
    throw new Refusal(`Kafka lists no group "${clip(args.group, 100)}" on ${audience.cluster}.${near}${unseen}`);
  },
});

function explainSilence(error: unknown): never {
  if (!(error instanceof Unreachable)) throw error;
  throw new Unreachable(
    `The groups cannot be read: ${fullStop(error.message)} If a broker has just died, try again in a few seconds.`,
  );
}

async function lagOfGroups(kafka: KafkaReader) {
  const readers = await observeReaders(kafka);
  const layout = await kafka.layout(uniq(readers.flatMap(topicsReadBy)));
  const logs = await observeLogs(kafka, partitionsOf(layout));
  return readers.map((reader) => lagOfGroup(reader, layout, logs));
}
