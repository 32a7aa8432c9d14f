{{/* huginn.selector takes the release, a role and, for a worker, its pool. */}}
{{- define "huginn.selector" -}}
app.kubernetes.io/name: huginn
app.kubernetes.io/instance: {{ .release.Name | quote }}
{{- with .role }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- with .pool }}
huginn/pool: {{ . | quote }}
{{- end }}
{{- end }}

{{- define "huginn.annotations" -}}
# A change of settings replaces the pods.
checksum/settings: {{ toYaml .Values.settings | sha256sum }}
prometheus.io/scrape: "true"
prometheus.io/port: "9464"
{{- end }}

{{/* huginn.pod is what all pods have. It takes the values, and the data folder's size. */}}
{{- define "huginn.pod" -}}
automountServiceAccountToken: false
# They would be variables that start with HUGINN_.
enableServiceLinks: false
{{- with .values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
volumes:
  - {name: settings, configMap: {name: {{ .release.Name }}-settings}}
  - {name: files, secret: {secretName: {{ .values.secrets.files | quote }}, defaultMode: 288}} # 0440
  - {name: data, emptyDir: {sizeLimit: {{ .disk | quote }}}}
  - {name: tmp, emptyDir: {}}
  - {name: home, emptyDir: {}}
{{- end }}

{{/* huginn.container is what all containers have, up to the first items of env. */}}
{{- define "huginn.container" -}}
startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 6}
volumeMounts:
  - {name: settings, mountPath: /etc/huginn, readOnly: true}
  - {name: files, mountPath: /run/secrets/huginn, readOnly: true}
  - {name: data, mountPath: /data}
  - {name: tmp, mountPath: /tmp}
  - {name: home, mountPath: /var/lib/huginn}
envFrom:
  - secretRef: {name: {{ .Values.secrets.variables | quote }}}
env:
  # Without it, each pod would start a database of its own.
  - name: HUGINN_DATABASE_URL
    valueFrom: {secretKeyRef: {name: {{ .Values.secrets.variables | quote }}, key: HUGINN_DATABASE_URL}}
  - {name: HUGINN_CONFIG, value: /etc/huginn/huginn.yml}
  - {name: HUGINN_GITHUB_PRIVATE_KEY_FILE, value: /run/secrets/huginn/app.pem}
  - {name: HUGINN_DATA_DIR, value: /data/huginn}
  - {name: HUGINN_LISTEN, value: ":8080"}
  - {name: HUGINN_METRICS_LISTEN, value: ":9464"}
  - {name: HUGINN_CONSOLE_URL, value: "https://{{ required "set host to Huginn's public name" .Values.host }}"}
{{- end }}

{{- define "huginn.confinement" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* huginn.disruptions lets one pod at a time be evicted. It takes a name, and what huginn.selector does. */}}
{{- define "huginn.disruptions" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "huginn.selector" . | nindent 6 }}
{{- end }}
