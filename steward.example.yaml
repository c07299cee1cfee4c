# yaml-language-server: $schema=steward.schema.json
# A production cluster. Copy this to steward.yaml, or name it with --config.
# ${NAME} is a variable from the environment; between [ ] or { } it needs quotes.
# Slack's tokens come only from SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and Redis's address here from REDIS_URL.

# /healthz, /readyz and /metrics. The container's health check needs this.
http: { host: 0.0.0.0, port: 9464 }

clusters:
  prod:
    brokers:
      - kafka-1.example.com:9093
      - kafka-2.example.com:9093
      - kafka-3.example.com:9093
    # PEM files, relative to this one. Add cert and key for mutual TLS; "tls: true" trusts the system's authorities.
    tls:
      ca: certs/ca.pem
    sasl:
      mechanism: scram-sha-512 # docs/security.md has the others: plain, oauthbearer and aws-msk-iam
      username: steward
      password: ${KAFKA_PASSWORD}
    # Or, in place of tls and sasl, the file that Kafka's own tools use:
    # commandConfig: client.properties

    # Slack ids, not names. A command typed in one of these channels means this cluster.
    channels: [C0000000001]
    alertChannel: C0000000002
    # Users (U…) or user groups (S…). docs/roles.md has the rest.
    approvers: [U0000000001, U0000000002, U0000000003]
    irreversibleApprovals: 2
    owners:
      - topics: ["payments-*"]
        approvers: [S0000000001]
    requireReason: true
    planExpiry: 24h

    # For the window, and for at= and until=.
    timeZone: Europe/Berlin
    # The days are those on which the window opens: Thursday's closes on Friday morning.
    window:
      days: [mon, tue, wed, thu]
      opens: "22:00"
      closes: "06:00"

    # What a command gets when it does not say. The card marks any value that is less careful.
    defaults:
      throttle: 50MB/s
      parallel: 1
      canary: 1
      batch: 10
      pause: 15m
    # Raising a running job's throttle past this needs an approver.
    maxThrottle: 100MB/s
    # No copy may leave a volume fuller than this.
    maxDisk: 85%

    # Matched by no glob, as Kafka's own topics and those of its usual tools already are.
    protectedTopics: [payments-ledger, "*-changelog"]
