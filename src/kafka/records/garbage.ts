import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** How much may pile up before a quick collection, and before a full one, which takes some tens of milliseconds. */
const QUICK_BYTES = 18 * 1024 * 1024;
const FULL_BYTES = 44 * 1024 * 1024;

// Node has no other way to ask for a collection, short of a flag on every command line.
setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as (options?: { type: 'minor' }) => void;

/** The least that has been in use since each kind of collection. */
const least = { quick: Infinity, full: Infinity };

/** Left alone, V8 lets over 100 MB of spent buffers and records pile up, and the allocator then keeps that memory. */
export function limitGarbage(): void {
  const { external_memory: inBuffers, used_heap_size: inObjects } = getHeapStatistics();
  least.quick = Math.min(least.quick, inBuffers);
  least.full = Math.min(least.full, inBuffers + inObjects);
  if (inBuffers + inObjects - least.full >= FULL_BYTES) {
    collect();
    least.quick = least.full = Infinity;
  } else if (inBuffers - least.quick >= QUICK_BYTES) {
    collect({ type: 'minor' });
    least.quick = Infinity;
  }
}
