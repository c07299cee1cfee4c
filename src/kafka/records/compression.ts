import { promisify } from 'node:util';
import { createGunzip, gunzipSync, gzip } from 'node:zlib';
import lz4 from 'lz4-napi';
import { compress as snap, uncompressSync as unsnap } from 'snappy';
import zstd from 'zstd-napi/binding.js';

/** In the order of their numbers in a batch's attributes. */
export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;
export type Codec = (typeof CODECS)[number];

/** A megabyte can unpack to gigabytes, so it comes out a piece at a time. */
type Pieces = Iterable<Buffer> | AsyncIterable<Buffer>;

const PIECE_BYTES = 256 * 1024;
/** Nothing of this size unpacks to more than a few megabytes, and a stream would cost more than the work. */
const SMALL_GZIP_BYTES = 4096;

const gunzip = (packed: Buffer): Pieces =>
  packed.length <= SMALL_GZIP_BYTES
    ? [gunzipSync(packed, { chunkSize: 2048 })]
    : createGunzip({ chunkSize: PIECE_BYTES / 4 }).end(packed);

/** Java frames its blocks in this way: a mark and two version numbers. librdkafka writes one bare block. */
const XERIAL = Buffer.from('82534e41505059000000000100000001', 'hex');
const XERIAL_MARK = 8;

function* unsnappy(packed: Buffer): Pieces {
  if (!packed.subarray(0, XERIAL_MARK).equals(XERIAL.subarray(0, XERIAL_MARK))) {
    yield unsnap(packed) as Buffer;
    return;
  }
  for (let at = XERIAL.length; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    yield unsnap(packed.subarray(at + 4, end)) as Buffer;
    at = end;
  }
}

async function snappy(plain: Buffer): Promise<Buffer> {
  const block = await snap(plain);
  const framed = Buffer.concat([XERIAL, Buffer.alloc(4), block]);
  framed.writeUInt32BE(block.length, XERIAL.length);
  return framed;
}

const LZ4 = { blockChecksums: 0x10, contentSize: 0x08, stored: 0x80000000, mostRatio: 255 };

/** Kafka takes only frames whose blocks are independent. The batch's own checksum covers those of the frame. */
function* unlz4(frame: Buffer): Pieces {
  const flags = frame.readUInt8(4);
  const blockBytes = 1 << (8 + 2 * ((frame.readUInt8(5) >> 4) & 7));
  let at = flags & LZ4.contentSize ? 15 : 7;
  for (let word = frame.readUInt32LE(at); word !== 0; word = frame.readUInt32LE(at)) {
    const end = at + 4 + (word & ~LZ4.stored);
    if (word & LZ4.stored) yield frame.subarray(at + 4, end);
    else {
      // The library wants a block to start with the room that it needs.
      const block = Buffer.from(frame.subarray(at, end));
      block.writeUInt32LE(Math.min(blockBytes, word * LZ4.mostRatio));
      yield lz4.uncompressSync(block);
    }
    at = end + (flags & LZ4.blockChecksums ? 4 : 0);
  }
}

/** A context holds megabytes that the garbage collector cannot see, so each is used again. */
const idleContexts: zstd.DCtx[] = [];
const scratch = Buffer.allocUnsafe(PIECE_BYTES);

function* unzstd(packed: Buffer): Pieces {
  const context = idleContexts.pop() ?? new zstd.DCtx();
  try {
    for (let rest = packed, wanted = 1; rest.length > 0 || wanted > 0; ) {
      const [more, produced, consumed] = context.decompressStream(scratch, rest);
      if (produced + consumed === 0) throw new RangeError('A zstd frame ended early');
      wanted = more;
      rest = rest.subarray(consumed);
      yield Buffer.from(scratch.subarray(0, produced));
    }
  } finally {
    context.reset(zstd.ResetDirective.sessionOnly);
    idleContexts.push(context);
  }
}

function zstandard(plain: Buffer): Buffer {
  const room = Buffer.allocUnsafe(zstd.compressBound(plain.length));
  return room.subarray(0, zstd.compress(room, plain, zstd.defaultCLevel()));
}

type Compression = { pack(plain: Buffer): Buffer | Promise<Buffer>; unpack(packed: Buffer): Pieces };

export const COMPRESSION: Record<Codec, Compression> = {
  none: { pack: (plain) => plain, unpack: (packed) => [packed] },
  gzip: { pack: promisify(gzip), unpack: gunzip },
  snappy: { pack: snappy, unpack: unsnappy },
  lz4: { pack: (plain) => lz4.compressFrameSync(plain), unpack: unlz4 },
  zstd: { pack: zstandard, unpack: unzstd },
};
