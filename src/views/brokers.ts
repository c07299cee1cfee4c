import { sumBy, uniq } from 'es-toolkit';
import { line, type View } from '../domain/view.ts';
import { bytes, count, figure, percent, rate } from '../domain/wording.ts';
import type { BrokerLoad } from '../operations/reading/loads.ts';
import { dotted } from './common.ts';
import { type Audience, barsFor, commandFor, shortName, tableOf, unreadLines } from './look.ts';

const MOST_IN_SLACK = 48;

/** What a silent broker holds is known only from the other replicas. */
function sizeOf(load: BrokerLoad): string {
  if (load.answered) return bytes(load.bytes);
  return load.bytes > 0 ? `~${bytes(load.bytes)}` : '?';
}

export function brokersCard(audience: Audience, loads: readonly BrokerLoad[], maxDisk: number, unread: string[]): View {
  const barOf = barsFor(loads.map((load) => load.bytes));

  const troubles = ({ state, offlineDirs, disk, outOfSync }: BrokerLoad) =>
    state === 'down'
      ? ['down']
      : [
          offlineDirs.length > 0 && 'disk offline',
          (disk?.usedShare ?? 0) > maxDisk && 'disk filling',
          outOfSync > 0 && `${figure(outOfSync)} out of sync`,
        ].filter(Boolean);
  return {
    title: dotted(count(loads.length, 'broker'), audience.cluster),
    parts: [
      line(overview(loads)),
      ...unreadLines(unread),
      ...tableOf(audience, loads, {
        heading: ['Broker', 'data', 'replicas', 'leads', 'disk used', ''],
        row: (load) => [
          `${load.id}${load.rack === undefined ? '' : ` (${shortName(load.rack, 20)})`}`,
          `${barOf(load.bytes)} ${sizeOf(load)}`,
          figure(load.replicas),
          figure(load.leaders),
          load.disk ? `${percent(load.disk.usedShare)}, ${bytes(load.disk.freeBytes)} free` : '?',
          dotted(
            ...troubles(load),
            load.state === 'cordoned' && 'cordoned',
            load.throttle !== undefined && `throttle ${rate(load.throttle)}`,
          ),
        ],
        gravity: (load) => [Number(load.state === 'down'), troubles(load).length, load.bytes],
        kept: 'worst or fullest brokers',
        most: audience.terminal ? Infinity : MOST_IN_SLACK,
      }),
      ...(loads.some((load) => troubles(load).length > 0)
        ? [line('What to do: ', commandFor(audience, 'health'))]
        : []),
    ],
    data: { cluster: audience.cluster, brokers: loads, unread },
  };
}

function overview(loads: readonly BrokerLoad[]): string {
  const racks = uniq(loads.flatMap(({ rack }) => rack ?? [])).length;
  const down = loads.filter(({ state }) => state === 'down').length;
  const size = sumBy(loads, (load) => load.bytes);
  const replicas = sumBy(loads, (load) => load.replicas);
  return dotted(
    down > 0 ? `${down} down` : 'All up',
    racks > 0 ? count(racks, 'rack') : 'no racks',
    `${bytes(size)} in ${count(replicas, 'replica')}`,
  );
}
