# docs/kubernetes.md explains these.

# The image that you built from deploy/Dockerfile and pushed, with its tag.
image: ""
imagePullSecrets: []

# The public name at which GitHub delivers webhooks and people open the console.
host: ""

# The operator's settings, as in huginn.yml. They go into a ConfigMap, so secrets do not belong here.
settings: {}

# The names of two Secrets that you make.
secrets:
  # Its keys become variables, such as HUGINN_DATABASE_URL and HUGINN_GITHUB_WEBHOOK_SECRET.
  variables: huginn-variables
  # Its keys become files in /run/secrets/huginn. The App's key is app.pem.
  files: huginn-files

ingress:
  enabled: true
  className: ""
  annotations: {}
  # The Secret with the host's certificate.
  tlsSecret: huginn-tls

web:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

# What every pool of workers gets, unless it says otherwise.
worker:
  replicas: 1
  # How many runs each pod works on at once.
  runs: 2
  # How long a pod that is told to stop goes on with its runs, before it saves them for another.
  drainSeconds: 600
  # The size of its data folder, which is lost with the pod.
  disk: 100Gi
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {memory: 20Gi}
  nodeSelector: {}
  tolerations: []
  # The runtime's default profiles forbid the sandbox's namespaces and mounts.
  seccompProfile: {type: Unconfined}
  appArmorProfile: {type: Unconfined}
  # It needs an adapter that offers huginn_queue_runs as an external metric. `replicas` is then the least.
  autoscaling:
    enabled: false
    maxReplicas: 4

# One Deployment for each worker label. An entry may hold any key of `worker`, and `image`.
pools:
  default: {}

networkPolicy:
  enabled: true
  # Who may reach the web pods, and who may read the metrics. An empty list is anyone.
  webFrom: []
  metricsFrom: []
  # Ports that may be reached at private addresses, beside those in the settings' URLs for GitHub and the model.
  privatePorts: [5432, 6432]
  # Further rules, as in a NetworkPolicy.
  egress: []
