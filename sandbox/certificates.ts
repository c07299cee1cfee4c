import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { HOST } from './workspace.ts';

export const PASSPHRASE = 'sandbox-passphrase';

/** A private authority in `dir`, whose files start with its name. */
export async function createAuthority(dir: string, name = 'ca') {
  const openssl = (...args: string[]) => execa('openssl', args, { cwd: dir });
  const newKey = (owner: string) => [
    ...['req', '-newkey', 'rsa:2048', '-nodes', '-subj', `/CN=${owner}`, '-keyout', `${owner}.key`],
  ];
  const file = (base: string) => ({ path: join(dir, base), text: readFileSync(join(dir, base), 'utf8') });
  await openssl(...newKey(name), '-x509', '-addext', 'keyUsage=keyCertSign', '-out', `${name}.pem`);

  /** Good for the loopback address alone, and not for the name localhost. The locked forms open with `PASSPHRASE`. */
  async function issue(owner: string) {
    const [key, cert, pass] = [`${owner}.key`, `${owner}.pem`, `pass:${PASSPHRASE}`];
    await Promise.all([
      openssl(...newKey(owner), '-out', `${owner}.csr`),
      writeFile(join(dir, `${owner}.ext`), `subjectAltName=IP:${HOST}\n`),
    ]);
    const signer = ['-CA', `${name}.pem`, '-CAkey', `${name}.key`, '-set_serial', String(randomInt(1, 2 ** 40))];
    await openssl('x509', '-req', '-in', `${owner}.csr`, ...signer, '-extfile', `${owner}.ext`, '-out', cert);
    await Promise.all([
      openssl('pkcs8', '-topk8', '-v2', 'aes-256-cbc', '-in', key, '-passout', pass, '-out', `${owner}.locked.key`),
      openssl('pkcs12', '-export', '-in', cert, '-inkey', key, '-passout', pass, '-out', `${owner}.p12`),
    ]);
    return {
      cert: file(cert),
      key: file(key),
      lockedKey: file(`${owner}.locked.key`),
      store: join(dir, `${owner}.p12`),
    };
  }

  return { ca: file(`${name}.pem`), issue };
}

export type Identity = Awaited<ReturnType<Awaited<ReturnType<typeof createAuthority>>['issue']>>;
