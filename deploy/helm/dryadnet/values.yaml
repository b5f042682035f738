image:
  repository: dryadnet
  # Empty takes the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

token:
  # A Secret with the key "token". Empty makes one at install, which upgrades keep.
  existingSecret: ""

tls:
  # A Secret with the head's "tls.crt" and "tls.key". Empty makes a self-signed one at install, which upgrades keep.
  # An issued certificate must carry the name NAME-head.NAMESPACE.svc, and any other that clients dial.
  # NAME is the release's name, followed by "-dryadnet" unless it contains that word.
  existingSecret: ""
  # The key of that Secret that workers and clients trust: the issuer's certificate, or "tls.crt" itself.
  trustedKey: tls.crt

# "[::]" where Pods have IPv6 addresses.
listenAddress: 0.0.0.0
logLevel: Information

head:
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
  service:
    type: ClusterIP
    port: 7440
    annotations: {}
  # The job browser, on port 7443 of the Service, with the head's certificate. Visitors sign in with the token.
  browser:
    enabled: true
    # The names by which it is called, besides the Service's, localhost and addresses.
    hosts: []
  # How long workers and clients wait for a head that is restarting. After that its jobs fail.
  restartTime: 10m
  # The volume from which a restarted head resumes its jobs. Use it for nothing else: its files are given to the head's group.
  state:
    # Empty makes a claim, which goes with the release.
    existingClaim: ""
    storageClass: ""
    size: 10Gi
  extraArgs: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

workers:
  # In each zone, if zones are listed.
  replicas: 3
  # A worker has a slot for each CPU of its limit, rounded up, and keeps data in three eighths of its memory limit.
  resources:
    limits: { cpu: 2, memory: 4Gi }
  scratch:
    size: 20Gi
    # A volume of this class for each worker. Empty uses the node's own disk.
    storageClass: ""
  # A set of workers in each of these zones, with the zone as their rack.
  # Empty makes one set, whose racks come from the zone label that Kubernetes copies from the node to the Pod.
  zones: []
  # How long a worker that is told to stop may finish its attempts and submitted programs, and hand over its outputs.
  drainSeconds: 120
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    cpuUtilization: 60
  extraArgs: []
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# A ReadWriteMany claim for inputs and outputs, mounted in the workers and the example.
# Its files keep their owners and modes, so the user of podSecurityContext must be allowed to read and write them.
shared:
  existingClaim: ""
  mountPath: /shared

# For the workers and the example.
s3:
  endpoint: ""
  region: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Empty leaves credentials to the service account.
  existingSecret: ""

serviceAccount:
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the head and its job browser besides the Pods of this namespace that have the label dryadnet/client=RELEASE, as NetworkPolicy peers.
  clients: []
  # Who may reach the status port of the head and the workers.
  monitoring: []

# Add supplementalGroups to reach shared data. An fsGroup here makes Kubernetes give all files on the mounted volumes to that group.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# A Job that submits a program and prints its output, at each install and upgrade.
example:
  enabled: false
  # Empty takes the cluster's image, which holds the tool and the samples.
  image: ""
  # The head may not be up yet when the Job starts.
  command: [dryad, submit, --wait, --retry-time=10m, /opt/dryadnet/samples/WordCount.dll, /opt/dryadnet/docs/*.md]
  env: []
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
