# See docs/operations.md. It needs POSTGRES_PASSWORD in .env, and HUGINN_DOMAIN there for HTTPS and the console.
name: huginn

x-huginn: &huginn
  build: {context: .., dockerfile: deploy/Dockerfile}
  image: huginn:local
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 35s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  extra_hosts: ["host.docker.internal:host-gateway"] # for a model on this machine
  environment:
    HUGINN_CONSOLE_LISTEN: 0.0.0.0:8421
    HUGINN_CONSOLE_URL: ${HUGINN_DOMAIN:+https://${HUGINN_DOMAIN}}
    HUGINN_DATABASE_URL: postgres://huginn:${POSTGRES_PASSWORD:?put a password of letters and digits in deploy/.env}@postgres/huginn
    HUGINN_METRICS_LISTEN: 0.0.0.0:9464
    HUGINN_LOG_FORMAT: json
  volumes: ["settings:/var/lib/huginn/.config/huginn:ro"]
  depends_on:
    postgres: {condition: service_healthy}

services:
  web:
    <<: *huginn
    command: [serve, --role, web]

  # Each has a volume of its own for /data, and loses nothing with it.
  worker:
    <<: *huginn
    command: [serve, --role, worker]

  setup:
    <<: *huginn
    profiles: [setup]
    restart: "no"
    command: [setup, --listen, "0.0.0.0:8421"]
    ports: ["127.0.0.1:8421:8421"]
    volumes: ["settings:/var/lib/huginn/.config/huginn"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    configs: [{source: routes, target: /etc/caddy/Caddyfile}]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: huginn
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, huginn]
      interval: 5s

configs:
  routes:
    # Without a domain there is no HTTPS, so the console is not offered.
    content: |
      ${HUGINN_DOMAIN:-:80} {
      	@console {
      		protocol https
      		not path /webhook /healthz /readyz
      	}
      	reverse_proxy @console web:8421
      	reverse_proxy web:8080
      }

volumes:
  certificates:
  database:
  settings:
