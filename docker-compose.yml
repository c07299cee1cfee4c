# Set SLACK_BOT_TOKEN, SLACK_APP_TOKEN, STEWARD_APPROVERS and KAFKA_BROKERS in the shell or in .env, then:
#   docker compose up -d
# To try Steward on three brokers of its own:
#   KAFKA_BROKERS=kafka-1:9092,kafka-2:9092,kafka-3:9092 docker compose --profile kafka up -d
#   docker compose exec kafka-1 /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka-1:9092 \
#     --create --topic biz-orders --partitions 6 --replication-factor 2
# The terminal program, on the same Redis:
#   docker compose run --rm steward status
name: steward

x-broker: &broker
  image: apache/kafka:4.1.0
  profiles: [kafka]

x-broker-settings: &broker-settings
  CLUSTER_ID: c3Rld2FyZC10cnktaXQtMQ
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
  KAFKA_LOG_DIRS: /tmp/kafka-logs
  KAFKA_HEAP_OPTS: -Xms256m -Xmx512m

services:
  steward:
    build: .
    init: true
    restart: unless-stopped
    # /healthz, /readyz and /metrics, for other containers. They have no login, so they are not published.
    expose: [9464]
    depends_on:
      redis:
        condition: service_healthy
    environment:
      REDIS_URL: redis://redis:6379
      KAFKA_BROKERS: ${KAFKA_BROKERS:-}
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
      STEWARD_APPROVERS: ${STEWARD_APPROVERS:-}
      STEWARD_ALERT_CHANNEL: ${STEWARD_ALERT_CHANNEL:-}
      LOG_LEVEL: ${LOG_LEVEL:-}
    # For TLS, SASL, a change window or several clusters, copy steward.example.yaml to steward.yaml and uncomment
    # these lines. The variables that the file names go in .env, and user 1000 must be able to read the mounts.
    # The image's health check needs this line in the file:  http: {host: 0.0.0.0, port: 9464}
    # env_file: .env
    # volumes:
    #   - ./steward.yaml:/etc/steward/steward.yaml:ro
    #   - ./certs:/etc/steward/certs:ro
  # Redis holds the jobs, the snapshots and the record of which throttles to put back, so it must forget nothing.
  redis:
    image: redis:7.4-alpine
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      retries: 12

  kafka-1:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 1
      KAFKA_BROKER_RACK: a
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-1:9092

  kafka-2:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 2
      KAFKA_BROKER_RACK: b
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:9092

  kafka-3:
    <<: *broker
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 3
      KAFKA_BROKER_RACK: c
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-3:9092

volumes:
  redis:
