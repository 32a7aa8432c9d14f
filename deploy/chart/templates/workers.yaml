{{- range $label, $own := .Values.pools }}
{{- $pool := mergeOverwrite (deepCopy $.Values.worker) ($own | default dict) }}
{{- $name := print $.Release.Name "-worker-" $label }}
{{- $worker := dict "name" $name "release" $.Release "role" "worker" "pool" $label "values" $.Values "disk" $pool.disk }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  {{- if not $pool.autoscaling.enabled }}
  replicas: {{ $pool.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "huginn.selector" $worker | nindent 6 }}
  template:
    metadata:
      labels: {{- include "huginn.selector" $worker | nindent 8 }}
      annotations: {{- include "huginn.annotations" $ | nindent 8 }}
    spec:
      {{- include "huginn.pod" $worker | nindent 6 }}
      # Kubernetes only unmasks /proc in a pod with a user namespace of its own.
      hostUsers: false
      # Saving the runs takes up to half a minute.
      terminationGracePeriodSeconds: {{ add $pool.drainSeconds 40 }}
      nodeSelector: {{ toJson $pool.nodeSelector }}
      tolerations: {{ toJson $pool.tolerations }}
      containers:
        - name: huginn
          image: {{ $pool.image | default $.Values.image | quote }}
          args: [serve, --role, worker]
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          resources: {{ toJson $pool.resources }}
          securityContext:
            {{- include "huginn.confinement" $ | nindent 12 }}
            # The kernel lets the sandbox mount its own /proc only if nothing hides a part of the pod's.
            procMount: Unmasked
            seccompProfile: {{ toJson $pool.seccompProfile }}
            appArmorProfile: {{ toJson $pool.appArmorProfile }}
          {{- include "huginn.container" $ | nindent 10 }}
            # With auto, a pod that lacks any of that would fall back on Landlock, where no test can listen on a port.
            - {name: HUGINN_SANDBOX_TIER, value: {{ dig "sandbox" "tier" "bubblewrap" $.Values.settings | quote }}}
            - {name: HUGINN_WORKER_LABELS, value: {{ $label | quote }}}
            - {name: HUGINN_WORKERS, value: "{{ int $pool.runs }}"}
            - {name: HUGINN_DRAIN, value: "{{ int $pool.drainSeconds }}s"}
---
{{ include "huginn.disruptions" $worker }}
{{- if $pool.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $pool.replicas }}
  maxReplicas: {{ $pool.autoscaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: huginn_queue_runs
          selector: {matchLabels: {worker_label: {{ $label | quote }}}}
        target: {type: AverageValue, averageValue: "{{ int $pool.runs }}"}
  behavior:
    scaleDown: # a pod takes its caches with it
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
{{- end }}
{{- end }}
