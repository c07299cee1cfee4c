import type { Tls } from './kafka.ts';

/** With `sentinel`, the URL gives only the login, the database and whether to use TLS. */
export type RedisAccess = {
  url: string;
  prefix: string;
  username?: string;
  password?: string;
  tls?: Tls;
  sentinel?: { master: string; addresses: readonly string[]; username?: string; password?: string };
};
