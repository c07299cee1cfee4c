import { LISTS, RATES } from '../../src/domain/throttle.ts';

const NETWORK_RATE = 200_000_000;
const FIRST_FETCH_MS = 300;
const FENCING_MS = 3000;
const TICK_MS = 100;
const RECORD_BYTES = 1000;

const without = (items, others) => items.filter((item) => !others.includes(item));

/**
 * A small Kafka with a manual clock, in which moves take time, throttles share a budget, and a killed broker is listed
 * for a while. It completes moves as 3.8 to 4.2 do, the strictest rule. It has no retention or tiering, and of records
 * it knows only their offsets and timestamps.
 */
export class ModelCluster {
  now = Date.UTC(2030, 0, 7, 12);
  brokers = new Map();
  topics = new Map();
  groups = new Map();
  defaultSettings = {};
  controllerUp = true;
  deletionAllowed = true;
  /** What real Kafka would allow, and Steward must never cause. */
  harms = [];
  /** Called before and after time passes, so that a client can keep stale copies. */
  onChange = () => {};
  #topicIds = 0;

  constructor(racks = [...'abcabc'], firstId = 1) {
    for (const [index, rack] of racks.entries()) {
      const id = firstId + index;
      this.brokers.set(id, { id, rack, up: true, listed: true, settings: {}, totalBytes: 1e13, otherBytes: 0 });
    }
  }

  createTopic({ name, assignment, settings = {}, bytes = 0, inbound = 0 }) {
    const topic = { name, id: `id-${++this.#topicIds}`, settings: { ...settings }, inbound, partitions: [] };
    this.topics.set(name, topic);
    for (const replicas of assignment) this.addPartition(topic, replicas, Math.round(bytes / assignment.length));
    this.onChange();
  }

  addPartition(topic, replicas, bytes = 0) {
    const isr = replicas.filter((id) => this.brokers.get(id).listed);
    const sizes = new Map(replicas.map((id) => [id, bytes]));
    const log = { start: 0, batches: bytes > 0 ? [{ offset: 0, time: this.now }] : [] };
    const at = { replicas: [...replicas], isr, leader: isr[0], adding: [], removing: [] };
    topic.partitions.push({ ...at, sizes, slow: [], log });
  }

  endOf = ({ sizes, leader }) => Math.floor(sizes.get(leader) / RECORD_BYTES);

  /** An `open` transaction stays so until `log.openAt` is cleared. */
  produce(name, partition, records, { time = this.now, open = false } = {}) {
    const state = this.topics.get(name).partitions[partition];
    const offset = this.endOf(state);
    state.log.batches.push({ offset, time });
    if (open) state.log.openAt ??= offset;
    for (const id of state.isr) state.sizes.set(id, state.sizes.get(id) + records * RECORD_BYTES);
  }

  deleteTopic(name) {
    this.topics.delete(name);
    for (const group of this.groups.values()) group.committed &&= group.committed.filter(({ topic }) => topic !== name);
    this.onChange();
  }

  kill(id) {
    Object.assign(this.brokers.get(id), { up: false, killedAt: this.now });
  }

  start(id) {
    Object.assign(this.brokers.get(id), { up: true, listed: true });
    for (const [, state] of this.partitions()) {
      if (state.isr.length === 0 && state.replicas.includes(id)) state.isr = [id];
      if (state.leader === undefined && state.isr.includes(id)) state.leader = id;
    }
    this.onChange();
  }

  /** Drops a follower from the in-sync set until `catchUp`. */
  lag(name, partition, id) {
    const state = this.topics.get(name).partitions[partition];
    Object.assign(state, { slow: [...state.slow, id], isr: without(state.isr, [id]) });
    this.onChange();
  }

  catchUp(name) {
    for (const state of this.topics.get(name).partitions) state.slow = [];
  }

  replicas = (name) => this.topics.get(name).partitions.map(({ replicas }) => replicas);
  isMoving = (state) => state.adding.length + state.removing.length > 0;
  moving = () => [
    ...new Set([...this.partitions()].filter(([, state]) => this.isMoving(state)).map(([{ name }]) => name)),
  ];

  *partitions() {
    for (const topic of this.topics.values()) {
      for (const [partition, state] of topic.partitions.entries()) yield [topic, state, partition];
    }
  }

  /** Every setting that anyone has made, to compare before and after. */
  allSettings() {
    const owners = [...this.topics.values(), ...this.brokers.values()];
    const set = owners.filter(({ settings }) => Object.keys(settings).length > 0);
    return structuredClone(Object.fromEntries(set.map(({ name, id, settings }) => [name ?? id, settings])));
  }

  /** Returns Kafka's error code, if it refuses. */
  reassign(name, partition, target) {
    const topic = this.topics.get(name);
    const state = topic?.partitions[partition];
    if (!state) return 'UNKNOWN_TOPIC_OR_PARTITION';
    if (target === null) return this.#cancel(topic, state);
    if (target.length === 0 || new Set(target).size < target.length || target.some((id) => !this.brokers.has(id))) {
      return 'INVALID_REPLICA_ASSIGNMENT';
    }
    const adding = without(target, state.replicas);
    const removing = without(state.replicas, target).sort((a, b) => a - b);
    state.replicas = [...target, ...removing];
    if (adding.length > 0) Object.assign(state, { adding, fetchesAt: this.now + FIRST_FETCH_MS });
    if (removing.length > 0) state.removing = removing;
    for (const id of adding) state.sizes.set(id, 0);
    this.#complete(state);
  }

  #cancel(topic, state) {
    if (!this.isMoving(state)) return;
    const original = without(state.replicas, state.adding);
    if (!original.some((id) => state.isr.includes(id) && this.brokers.get(id).up)) {
      this.harms.push(`cancelled a move of ${topic.name} with no live original replica in sync`);
      if (topic.settings['unclean.leader.election.enable'] !== 'true') return 'INVALID_REPLICA_ASSIGNMENT';
    }
    this.#settle(state, original);
  }

  #complete(state) {
    const target = without(state.replicas, state.removing);
    if (this.isMoving(state) && state.leader !== undefined && without(target, state.isr).length === 0) {
      this.#settle(state, target);
    }
  }

  #settle(state, replicas) {
    for (const id of without(state.replicas, replicas)) state.sizes.delete(id);
    Object.assign(state, { replicas, adding: [], removing: [], isr: state.isr.filter((id) => replicas.includes(id)) });
    if (!replicas.includes(state.leader)) this.#electAnyone(state);
  }

  #electAnyone(state) {
    state.leader = state.replicas.find((id) => state.isr.includes(id) && this.brokers.get(id).listed);
  }

  /** The rate that holds a replica back on one side, if its topic lists it and its broker has one. */
  rateOn(side, topic, partition, id) {
    const list = topic.settings[LISTS[side]] ?? '';
    const rate = this.brokers.get(id).settings[RATES[side]] ?? this.defaultSettings[RATES[side]];
    const listed = list === '*' || list.split(',').includes(`${partition}:${id}`);
    return listed && rate !== undefined ? Number(rate) : undefined;
  }

  advance(ms) {
    for (let left = ms; left > 0; ) {
      const step = Math.min(left, Math.max(TICK_MS, ms / 5));
      left -= step;
      this.now += step;
      this.#fence();
      this.#replicate(step / 1000);
      this.onChange();
    }
  }

  #fence() {
    for (const broker of this.brokers.values()) {
      if (broker.up || !broker.listed || !this.controllerUp || this.now - broker.killedAt < FENCING_MS) continue;
      broker.listed = false;
      for (const [, state] of this.partitions()) {
        if (state.isr.length > 1) state.isr = without(state.isr, [broker.id]);
        if (state.leader === broker.id) this.#electAnyone(state);
      }
    }
  }

  #replicate(seconds) {
    const up = (id) => this.brokers.get(id)?.up === true;
    const streams = [];
    const budgets = new Map();
    const budget = (side, id, rate) => {
      if (!budgets.has(side + id)) budgets.set(side + id, { rate, streams: 0 });
      return budgets.get(side + id);
    };
    for (const [topic, state, partition] of this.partitions()) {
      if (!up(state.leader) || (topic.inbound === 0 && state.isr.length === state.replicas.length)) continue;
      const inbound = topic.inbound / topic.partitions.length;
      for (const id of state.isr.filter(up)) state.sizes.set(id, state.sizes.get(id) + Math.round(inbound * seconds));
      const leaderRate = this.rateOn('leader', topic, partition, state.leader);
      if (leaderRate !== undefined) budget('leader', state.leader, leaderRate).rate -= inbound * (state.isr.length - 1);

      for (const id of without(without(state.replicas, state.isr), state.slow).filter(up)) {
        if (state.adding.includes(id) && this.now < state.fetchesAt) continue;
        const followerRate = this.rateOn('follower', topic, partition, id);
        const limits = [
          ...(leaderRate === undefined ? [] : [budget('leader', state.leader)]),
          ...(followerRate === undefined ? [] : [budget('follower', id, followerRate)]),
        ];
        for (const limit of limits) limit.streams++;
        streams.push({ state, id, limits });
      }
    }
    for (const { state, id, limits } of streams) {
      const rate = Math.max(0, Math.min(NETWORK_RATE, ...limits.map((limit) => limit.rate / limit.streams)));
      const end = state.sizes.get(state.leader);
      state.sizes.set(id, Math.min(end, state.sizes.get(id) + Math.round(rate * seconds)));
      if (state.sizes.get(id) === end && this.controllerUp) state.isr = [...state.isr, id];
    }
    for (const { state } of streams) this.#complete(state);
  }
}
