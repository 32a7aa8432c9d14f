{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $ports := .privatePorts }}
{{- $settings := $.Values.settings }}
{{- $addresses := list (dig "github" "api_url" "" $settings) (dig "model" "url" "" $settings) (dig "model" "fallback" "url" "" $settings) }}
{{- range compact (concat $addresses (dig "model" "peers" list $settings | toStrings)) }}
{{- $address := urlParse . }}
{{- $usual := ternary "443" "80" (eq $address.scheme "https") }}
{{- $ports = append $ports (regexFind ":[0-9]+$" $address.host | trimPrefix ":" | default $usual) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}
spec:
  podSelector:
    matchLabels: {{- include "huginn.selector" (dict "release" $.Release) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson .metricsFrom }}
      ports: [{port: metrics}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # GitHub, registries and hosted models. The link-local range holds the clouds' metadata servers.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- with $ports }}
    - to: # pods are named apart, since some network plug-ins do not match them by address
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
      ports:
        {{- range . }}
        - port: {{ int . }}
        {{- end }}
    {{- end }}
    {{- range .egress }}
    - {{ toJson . }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-web
spec:
  podSelector:
    matchLabels: {{- include "huginn.selector" (dict "release" $.Release "role" "web") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .webFrom }}
      ports: [{port: http}, {port: console}]
{{- end }}
{{- end }}
