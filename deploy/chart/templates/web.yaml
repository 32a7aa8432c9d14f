{{- $web := dict "name" (print .Release.Name "-web") "release" .Release "role" "web" "values" .Values "disk" "5Gi" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $web.name }}
spec:
  replicas: {{ .Values.web.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "huginn.selector" $web | nindent 6 }}
  template:
    metadata:
      labels: {{- include "huginn.selector" $web | nindent 8 }}
      annotations: {{- include "huginn.annotations" . | nindent 8 }}
    spec:
      {{- include "huginn.pod" $web | nindent 6 }}
      containers:
        - name: huginn
          image: {{ required "set image to the one that you built from deploy/Dockerfile" .Values.image | quote }}
          args: [serve, --role, web]
          ports:
            - {name: http, containerPort: 8080}
            - {name: console, containerPort: 8421}
            - {name: metrics, containerPort: 9464}
          resources: {{ toJson .Values.web.resources }}
          lifecycle:
            preStop: {sleep: {seconds: 5}} # until the proxy has stopped sending it requests
          securityContext:
            {{- include "huginn.confinement" . | nindent 12 }}
            seccompProfile: {type: RuntimeDefault}
          {{- include "huginn.container" . | nindent 10 }}
            - {name: HUGINN_CONSOLE_LISTEN, value: ":8421"}
---
{{ include "huginn.disruptions" $web }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $web.name }}
spec:
  selector: {{- include "huginn.selector" $web | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
    - {name: console, port: 8421, targetPort: console}
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $web.name }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - {hosts: [{{ .Values.host | quote }}], secretName: {{ .Values.ingress.tlsSecret | quote }}}
  rules:
    - host: {{ .Values.host | quote }}
      http:
        paths:
          - {path: /webhook, pathType: Exact, backend: {service: {name: {{ $web.name }}, port: {name: http}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: {{ $web.name }}, port: {name: console}}}}
{{- end }}
