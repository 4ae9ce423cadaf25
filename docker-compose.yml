# See docs/deployment.md. In short:
#   groundwatch credentials secrets
#   SITE_FILE=./site.yaml docker compose --env-file secrets/deploy.env up --build
name: groundwatch

x-confined: &confined
  user: ${SECRETS_OWNER:?run `groundwatch credentials secrets`, and add --env-file secrets/deploy.env}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-secrets: &secrets ${SECRETS:-./secrets}/server:/etc/groundwatch/secrets:ro

x-service: &service
  <<: *confined
  build: {context: ., target: app}
  environment:
    GROUNDWATCH_SITE: /etc/groundwatch/site/site.yaml
    GROUNDWATCH_SECRETS: /etc/groundwatch/secrets
    GROUNDWATCH_HOST: 0.0.0.0
    GROUNDWATCH_REDIS: rediss://:${REDIS_PASSWORD:?}@redis:6379?ssl_ca_certs=/etc/groundwatch/secrets/ca.pem
    GROUNDWATCH_TRITON: grpcs://triton:8001
  volumes:
    - *secrets
    - ${SITE_FILE:-./deploy/site.yaml}:/etc/groundwatch/site/site.yaml:ro
  depends_on: [redis]
  networks: [default, store]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/healthz')"]

services:
  seismic:
    <<: *service
    command: [serve, seismic]
    ports: ["${LISTEN:-127.0.0.1}:50051:50051"]
  flow:
    <<: *service
    command: [serve, flow]
    ports: ["${LISTEN:-127.0.0.1}:50052:50051"]
  fusion:
    <<: *service
    command: [serve, fusion]
    depends_on: [redis, triton]
    ports: ["${LISTEN:-127.0.0.1}:50053:50051"]
  adaptation:
    <<: *service
    command: [serve, adaptation]
    ports: ["${LISTEN:-127.0.0.1}:50054:50051"]
  console:
    <<: *service
    command: [serve, console]
    # The variables that the site file's alerts use.
    env_file: [{path: "${SECRETS:-./secrets}/site.env", required: false}]
    ports: ["${LISTEN:-127.0.0.1}:50055:50051", "${LISTEN:-127.0.0.1}:8470:8470"]

  redis:
    <<: *confined
    build: {context: ., target: redis}
    entrypoint: [redis-server, /etc/groundwatch/redis/redis.conf, --requirepass, "${REDIS_PASSWORD:?}"]
    volumes:
      - *secrets
      - ./deploy/redis.conf:/etc/groundwatch/redis/redis.conf:ro
      - redis:/var/lib/groundwatch
    networks: [store]

  triton:
    <<: *confined
    build: {context: ., target: triton-cpu}
    entrypoint: [/opt/groundwatch/deploy/guard-triton, /opt/groundwatch/scripts/triton]
    environment:
      GROUNDWATCH_SECRETS: /etc/groundwatch/secrets
      GROUNDWATCH_HOST: 0.0.0.0
      GROUNDWATCH_PORT: 8001
    volumes: [*secrets]
    shm_size: 512m
    networks: [store]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./deploy/grafana/provider.yaml:/etc/grafana/provisioning/dashboards/groundwatch.yaml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/groundwatch.json:ro
    ports: ["127.0.0.1:3000:3000"]

  # Feeds the site in deploy/site.yaml.
  simulated:
    <<: *confined
    profiles: [simulated]
    build: {context: ., target: app}
    entrypoint:
      - sh
      - -ec
      - |
        groundwatch simulate /tmp/site --seconds 90 --geophones 4 --cameras 2 --rate 500 --fps 4 --people 2
        while groundwatch gateway /tmp/site; do :; done
    init: true
    environment:
      GROUNDWATCH_SERVER: seismic:50051
      GROUNDWATCH_FLOW_SERVER: flow:50051
      GROUNDWATCH_CREDENTIAL: /etc/groundwatch/simulated.json
    volumes: ["${SECRETS:-./secrets}/simulated.json:/etc/groundwatch/simulated.json:ro"]
    depends_on: [seismic, flow]

networks:
  store: {internal: true}

volumes:
  redis:
  prometheus:
