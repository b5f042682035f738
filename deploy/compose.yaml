# A trial cluster on one machine. The head makes the token and the certificate, and the others read them from its volume.
#
#   docker compose -f deploy/compose.yaml up --build --wait
#   docker compose -f deploy/compose.yaml run --rm sample
name: dryadnet

x-container: &container
  image: dryadnet:0.1.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:exec,mode=1777"]

x-cluster: &cluster
  DRYADNET_TARGET: https://head:7440
  DRYADNET_TOKEN_FILE: /var/lib/dryadnet/token
  DRYADNET_CERTIFICATE: /var/lib/dryadnet/certificate.pem

services:
  head:
    <<: *container
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [head, "--listen=https://0.0.0.0:7440", --state=/var/lib/dryadnet]
    ports: ["127.0.0.1:7440:7440"]
    # A restarted head resumes its jobs from this volume, and the workers wait for it.
    volumes: ["state:/var/lib/dryadnet"]
    restart: unless-stopped
    stop_grace_period: 20s
    healthcheck:
      test:
        - CMD
        - dryad
        - workers
        - --head=https://127.0.0.1:7440
        - --token-file=/var/lib/dryadnet/token
        - --certificate=/var/lib/dryadnet/certificate.pem
      interval: 10s
      start_period: 1m

  worker:
    <<: *container
    command: [worker, --slots=1, --memory-limit=2GB, --scratch=/scratch, --join-time=1m]
    environment: *cluster
    volumes: ["state:/var/lib/dryadnet:ro", "shared:/shared", /scratch]
    depends_on: { head: { condition: service_healthy } }
    restart: unless-stopped
    stop_grace_period: 1m
    mem_limit: 2g
    deploy: { replicas: 2 }

  sample:
    <<: *container
    profiles: [sample]
    entrypoint: [dotnet]
    command: [/opt/dryadnet/samples/Terasort.dll, "1000000"]
    # The sample keeps its input and output in TMPDIR, where the workers must see them.
    environment: { <<: *cluster, TMPDIR: /shared }
    volumes: ["state:/var/lib/dryadnet:ro", "shared:/shared"]
    depends_on: { head: { condition: service_healthy } }

volumes:
  state:
  shared:
