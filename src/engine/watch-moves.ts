import { updatePaces } from '../alerts/pace.ts';
import { alertEvents, stuckAlerts } from '../alerts/stuck.ts';
import { partitionKey, topicsIn } from '../domain/cluster.ts';
import { courseOf, launch, measure } from '../domain/flight.ts';
import { FORMAT, flightsOf } from '../domain/job.ts';
import type { Policy } from '../domain/policy.ts';
import { moveEnds, sameOrder } from '../domain/seen.ts';
import { observe, unlessDenied } from '../operations/reading/observe.ts';
import type { Reconciling } from './pass.ts';

/** One round of watching other people's moves. It only ever reports: it adopts nothing and cancels nothing. */
export async function watchMoves(deps: Reconciling, policy: Policy, epoch: number): Promise<void> {
  const { kafka, store, clusterId, log } = deps;
  const [{ value: moves }, earlier] = await Promise.all([unlessDenied(kafka.moves(), true), store.watch(clusterId)]);
  // The watch's own round logs why.
  if (!moves) return;
  const owned = new Set((moves.length > 0 ? await store.open(clusterId) : []).flatMap(flightsOf).map(partitionKey));
  const foreign = moves.filter((move) => !owned.has(partitionKey(move)));
  if (foreign.length === 0 && !earlier?.flights.length) return;

  const seen = await observe(kafka, { topics: topicsIn(foreign) });
  const now = deps.now();
  const known = new Map(earlier?.flights.map((flight) => [partitionKey(flight), flight]));
  const flights = foreign.map((move) => {
    const { from, to } = moveEnds(move);
    const course = courseOf(move.topic, move.partition, from, to);
    const flight = known.get(partitionKey(move));
    return flight && sameOrder(flight.to, course.to) ? measure(flight, seen, now) : launch(course, seen, now);
  });
  const paces = updatePaces(earlier?.paces ?? {}, flights, seen, now);
  const open = earlier?.alerts ?? [];
  const current = stuckAlerts({ flights, paces, seen, now, stuckAfterMs: policy.stuckAfterMs });
  const alerts = current.map((alert) => open.find(({ key }) => key === alert.key) ?? alert);
  const events = alertEvents(open, alerts, now);

  const record = { format: FORMAT, cluster: policy.name, flights, paces, alerts } as const;
  if ((await store.savePass({ clusterId, epoch, watch: { record, events } })) !== 'saved') return;
  for (const { type, at, ...details } of events) log.warn(details, `watch ${type}`);
  if (events.length > 0) deps.onEvents();
}
