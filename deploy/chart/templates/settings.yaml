apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  huginn.yml: |
    {{- toYaml .Values.settings | nindent 4 }}
