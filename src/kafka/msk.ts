import { generateAuthToken, generateAuthTokenFromProfile, generateAuthTokenFromRole } from 'aws-msk-iam-sasl-signer-js';
import { present, Refusal } from '../domain/errors.ts';
import type { MskLogin } from '../domain/kafka.ts';
import type { Token } from './tokens.ts';

/** Amazon MSK takes a signed request as a bearer token. The credentials come from wherever AWS's own tools find them. */
export async function signToken(login: MskLogin): Promise<Token> {
  const { token, expiryTime } = await sign(login).catch((error: unknown) => {
    throw new Refusal(
      `Could not get AWS credentials for Amazon MSK: ${(error as Error).message}. Give Steward a role, a profile, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`,
    );
  });
  return { value: token, expiresAt: expiryTime };
}

function sign({ profile, roleArn, roleSession, ...login }: MskLogin) {
  const region = present(login.region, 'a region');
  if (roleArn) return generateAuthTokenFromRole({ region, awsRoleArn: roleArn, awsRoleSessionName: roleSession });
  return profile ? generateAuthTokenFromProfile({ region, awsProfileName: profile }) : generateAuthToken({ region });
}
