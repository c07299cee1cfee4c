import { uniq, upperFirst } from 'es-toolkit';
import { topicsIn } from '../domain/cluster.ts';
import { DOUBTS, type Doubt, type GroupLag, gravityOf, isOutOfRange, type Place, totalLag } from '../domain/lag.ts';
import { line, type Part, type View } from '../domain/view.ts';
import { count, figure } from '../domain/wording.ts';
import { dotted } from './common.ts';
import { type Audience, barsFor, commandFor, groupWord, shortName, tableOf, unreadLines, worstFirst } from './look.ts';

const WORDS: Record<Doubt, string> = {
  'past-end': 'past the end',
  'before-start': 'before the start',
  'no-leader': 'no leader',
  'no-topic': 'topic is gone',
  'no-offset': 'no offset',
};

const MEANINGS: Partial<Record<Doubt, string>> = {
  'past-end': 'the group can skip whatever is written up to its offset.',
  'before-start': 'records were deleted before the group read them.',
  'no-offset': 'the group has never committed there, so those records are not counted.',
};

const doubtsIn = (places: readonly Place[]) => DOUBTS.filter((doubt) => places.some((at) => at.doubt === doubt));

const isCaughtUp = (places: readonly Place[]) =>
  places.length > 0 && places.every(({ lag, doubt }) => lag === 0 && !doubt);

/** A sum with a part unknown is only the least that it can be. */
function lagText(places: readonly Place[]): string {
  const known = places.filter(({ lag }) => lag !== undefined).length;
  if (known === places.length) return figure(totalLag(places));
  return totalLag(places) === 0 ? '?' : `${figure(totalLag(places))}+`;
}

function stateOf(places: readonly Place[]): string {
  const [doubt] = doubtsIn(places);
  if (doubt) return WORDS[doubt];
  if (places.length === 0) return 'reads nothing';
  return isCaughtUp(places) ? 'caught up' : 'behind';
}

const membersOf = ({ members, protocol }: GroupLag) =>
  `${members || 'stopped'}${protocol === 'classic' ? '' : ` (${protocol})`}`;

export const groupData = ({ places, ...group }: GroupLag) => ({
  ...group,
  lag: places.some(({ lag }) => lag === undefined) ? null : totalLag(places),
  knownLag: totalLag(places),
  state: stateOf(places),
  topics: topicsIn(places),
});

export function groupTable(audience: Audience, groups: readonly GroupLag[], most?: number): Part[] {
  const barOf = barsFor(groups.map(({ places }) => totalLag(places)));
  const gravity = ({ places }: GroupLag) => gravityOf(places);
  return tableOf(audience, worstFirst(groups, gravity), {
    heading: ['Group', 'members', 'lag in records', 'state'],
    row: (each) => [
      shortName(each.group),
      membersOf(each),
      `${barOf(totalLag(each.places))} ${lagText(each.places)}`,
      stateOf(each.places),
    ],
    gravity,
    kept: 'worst groups',
    most,
  });
}

const legend = (doubts: readonly Doubt[]): Part[] =>
  uniq(doubts).flatMap((doubt) => (MEANINGS[doubt] ? line({ code: WORDS[doubt] }, ` means ${MEANINGS[doubt]}`) : []));

export function lagList(audience: Audience, groups: readonly GroupLag[], unread: readonly string[]): View {
  const ranked = worstFirst(groups, ({ places }) => gravityOf(places));
  const tally = (words: string, test: (group: GroupLag) => boolean) =>
    groups.some(test) && `${figure(groups.filter(test).length)} ${words}`;
  const [worst] = ranked;
  const summary = dotted(
    tally('out of range', ({ places }) => places.some(isOutOfRange)),
    tally('behind', ({ places }) => stateOf(places) === 'behind'),
    tally('not fully known', ({ places }) => doubtsIn(places).length > 0 && !places.some(isOutOfRange)),
    tally('caught up', ({ places }) => isCaughtUp(places)),
  );
  const lead = worst ? summary : 'Kafka lists no group that Steward may see.';
  return {
    title: dotted(`Lag of ${count(groups.length, 'group')}`, audience.cluster),
    parts: [
      ...(lead ? [line(lead)] : []),
      ...unreadLines(unread),
      ...groupTable(audience, ranked),
      ...legend(ranked.flatMap(({ places }) => doubtsIn(places).slice(0, 1))),
      ...(worst ? [line('By partition: ', commandFor(audience, `lag ${groupWord(worst.group)}`))] : []),
    ],
    data: { cluster: audience.cluster, groups: ranked.map(groupData), unread },
  };
}

export function lagDetail(audience: Audience, group: GroupLag): View {
  const { places, members, protocol } = group;
  const data = groupData(group);
  const barOf = barsFor(places.map(({ lag = 0 }) => lag));
  const gravity = (place: Place) => gravityOf([place]);
  const isUnassigned = ({ assigned }: Place) => members > 0 && !assigned;
  const noteOn = (at: Place) => (at.doubt && WORDS[at.doubt]) ?? (isUnassigned(at) ? 'unassigned' : '');
  return {
    title: dotted(`Lag of ${shortName(group.group, 80)}`, audience.cluster),
    parts: [
      line(
        { strong: data.state === 'behind' ? `${count(data.knownLag, 'record')} behind` : upperFirst(data.state) },
        ` · ${dotted(
          data.state !== 'behind' && data.knownLag > 0 && `lag ${lagText(places)}`,
          members > 0 ? count(members, 'member') : 'stopped',
          `${protocol} protocol`,
          `${count(places.length, 'partition')} of ${count(data.topics.length, 'topic')}`,
        )}`,
      ),
      ...tableOf(audience, worstFirst(places, gravity), {
        heading: ['Partition', 'offset', 'log', 'lag in records', ''],
        row: (at) => [
          `${shortName(at.topic)}:${at.partition}`,
          at.offset ?? '-',
          at.end === undefined ? '?' : `${at.start ?? ''}-${at.end}`,
          `${barOf(at.lag ?? 0)} ${figure(at.lag)}`,
          noteOn(at),
        ],
        gravity,
        kept: 'worst partitions',
      }),
      ...legend(doubtsIn(places)),
    ],
    data: { cluster: audience.cluster, ...data, partitions: places },
  };
}
