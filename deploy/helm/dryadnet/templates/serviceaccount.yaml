apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "dryadnet.name" . }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
