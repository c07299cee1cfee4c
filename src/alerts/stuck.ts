import { omit } from 'es-toolkit';
import type { Alert } from '../domain/alert.ts';
import type { JobEvent } from '../domain/events.ts';
import { deadBroker } from './dead-broker.ts';
import { disk } from './disk.ts';
import { outrun } from './outrun.ts';
import type { Watched } from './rule.ts';
import { stalled } from './stalled.ts';

/** Causes come before symptoms: a topic that an earlier rule explains is not also reported as slow. */
export function stuckAlerts(watched: Watched): Alert[] {
  return [deadBroker, disk, outrun, stalled].reduce<Alert[]>((alerts, rule) => {
    const explained = alerts.flatMap(({ topics }) => topics);
    return [...alerts, ...rule({ ...watched, paces: omit(watched.paces, explained) })];
  }, []);
}

/** The events that turn the open alerts into the current ones. */
export function alertEvents(open: readonly Alert[], current: readonly Alert[], at: number): JobEvent[] {
  const missingFrom = (others: readonly Alert[]) => (alert: Alert) => !others.some(({ key }) => key === alert.key);
  return [
    ...open.filter(missingFrom(current)).map((alert) => ({ type: 'cleared' as const, at, alert })),
    ...current.filter(missingFrom(open)).map((alert) => ({ type: 'alerted' as const, at, alert })),
  ];
}
