import { createHash } from 'node:crypto';
import { takeWhile } from 'es-toolkit';
import { present, Unreachable } from '../domain/errors.ts';
import type { JobEvent } from '../domain/events.ts';
import { awaitsApproval, type Job } from '../domain/job.ts';
import type { View } from '../domain/view.ts';
import { bulletinView } from '../views/bulletin.ts';
import { jobCard } from '../views/job.ts';
import { isProgressNews } from '../views/thread.ts';
import { postSubmitted } from './card.ts';
import type { Chat, Delivery, Feed, Log, Store } from './ports.ts';
import { jobPosts, watchPosts } from './posts.ts';
import { send, skipIfRefused } from './send.ts';

/** Slack allows about 50 edits a minute, for all jobs together. */
const REDRAW_MS = { young: 2000, old: 10_000 };
const YOUNG_MS = 60_000;
/** News of batches that end in quick succession goes into one message. */
const NEWS_GAP_MS = 10_000;
const RETRY_MS = 2000;

export type Notifying = {
  store: Store;
  chat: Chat;
  now: () => number;
  log: Log;
  alertChannel: (cluster: string) => string | undefined;
};

/** Brings Slack up to date with whatever is marked unsent. Slack's limits and outages cost only delay. */
export function createNotifier(deps: Notifying): () => Promise<void> {
  const { store, now, log } = deps;
  const notBefore = new Map<string, number>();

  return async () => {
    const unsent = await store.unsent();
    for (const { feed, mark } of unsent) {
      const key = JSON.stringify(feed);
      if (now() < (notBefore.get(key) ?? 0)) continue;
      notBefore.delete(key);
      try {
        const isAlert = 'clusterId' in feed && feed.alert !== undefined;
        if (isAlert) await deliverAlert(deps, feed.clusterId, present(feed.alert));
        if (isAlert || (await deliver(deps, feed, unsent.length))) await store.markSent(feed, mark);
      } catch (error) {
        notBefore.set(key, now() + ((error instanceof Unreachable && error.retryAfterMs) || RETRY_MS));
        log.warn({ ...feed, err: error }, 'Slack is behind, and will be told later');
      }
    }
  };
}

/** One of the watch's alerts is one message, which is edited as its problems come and go. */
async function deliverAlert(deps: Notifying, clusterId: string, alert: number): Promise<void> {
  const { store, now } = deps;
  const feed = { clusterId, alert };
  const [bulletin, delivery] = await Promise.all([store.bulletin(clusterId, alert), store.delivery(feed)]);
  const channel = bulletin && deps.alertChannel(bulletin.cluster);
  if (!bulletin || channel === undefined) return;
  const view = bulletinView(bulletin);
  const card = { digest: digestOf(view), state: '', at: now() };
  if (card.digest === delivery.card?.digest) return;
  const posted = delivery.messages.alert !== undefined;
  const messages = await send(
    deps,
    { channel },
    posted ? { view, replaces: 'alert' } : { view, key: 'alert' },
    delivery.messages,
  );
  await store.saveDelivery(feed, { ...delivery, card, messages: { ...delivery.messages, ...messages } });
}

const digestOf = (view: View): string =>
  createHash('sha256')
    .update(JSON.stringify({ ...view, data: undefined }))
    .digest('base64');

/** Whether Slack now knows everything. */
async function deliver(deps: Notifying, feed: Feed, busyFeeds: number): Promise<boolean> {
  const { store, now } = deps;
  let delivery = await store.delivery(feed);
  const save = (changed: Partial<Delivery>) => store.saveDelivery(feed, (delivery = { ...delivery, ...changed }));
  // Events are read first, so that the job is never older than they are.
  const events = await store.feedEvents(feed, delivery.cursor);
  const job = 'job' in feed ? await store.job(feed.job) : undefined;
  if (job?.state === 'draft' && job.submittedTo !== undefined)
    return postSubmitted(deps, job, job.submittedTo).then(() => false);
  const watch = 'clusterId' in feed ? await store.watch(feed.clusterId) : undefined;
  const channel = job?.thread?.channel ?? deps.alertChannel(present(job ?? watch).cluster);
  if (channel === undefined) return save({ cursor: delivery.cursor + events.length }).then(() => true);

  const place = { channel, ts: job?.thread?.ts };
  const drawn = job?.thread ? await redraw(deps, job, delivery, busyFeeds, save) : true;
  while (events.length > 0) {
    const news = takeWhile(events, isProgressNews);
    if (news.length === events.length && now() - delivery.postedAt < NEWS_GAP_MS) return false;
    const group: JobEvent[] = events.splice(0, Math.max(1, news.length));
    const posts = job ? await jobPosts(store, job, group) : watchPosts(present(watch), group);
    for (const post of posts.slice(delivery.postsMade)) {
      const alerts = job && 'alerts' in post ? deps.alertChannel(job.cluster) : undefined;
      const messages = await send(deps, alerts === undefined ? place : { channel: alerts }, post, delivery.messages);
      // The last post and the cursor are saved together, since a group of news can grow before the next attempt.
      const last = delivery.postsMade + 1 === posts.length;
      await save({
        messages,
        postedAt: now(),
        ...(last ? { cursor: delivery.cursor + group.length, postsMade: 0 } : { postsMade: delivery.postsMade + 1 }),
      });
    }
    if (posts.length === 0) await save({ cursor: delivery.cursor + group.length, postsMade: 0 });
  }
  return drawn;
}

async function redraw(
  { chat, now, log }: Notifying,
  job: Job,
  { card }: Delivery,
  busyFeeds: number,
  save: (changed: Partial<Delivery>) => Promise<unknown>,
): Promise<boolean> {
  // Until someone decides, the card is as it was posted.
  if (awaitsApproval(job)) return true;
  const gapMs =
    (now() - (job.startedAt ?? job.approvedAt ?? 0) < YOUNG_MS ? REDRAW_MS.young : REDRAW_MS.old) * busyFeeds;
  const state = `${job.state} ${job.alerts.length}`;
  if (card?.state === state && now() - card.at < gapMs) return false;

  const view = jobCard(job);
  const digest = digestOf(view);
  if (digest === card?.digest) return true;
  await chat.update(present(job.thread), view).catch((error: unknown) => skipIfRefused(log, error, job.id));
  await save({ card: { digest, state, at: now() } });
  return true;
}
