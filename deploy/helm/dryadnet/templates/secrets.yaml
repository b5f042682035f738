{{- if not .Values.token.existingSecret }}
{{- $name := include "dryadnet.tokenSecret" . }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
data: {{ (lookup "v1" "Secret" .Release.Namespace $name).data | default (dict "token" (randAlphaNum 48 | b64enc)) | toJson }}
{{- end }}
{{- if not .Values.tls.existingSecret }}
{{- if ne .Values.tls.trustedKey "tls.crt" }}
{{- fail "tls.trustedKey names a key of tls.existingSecret, which is not set." }}
{{- end }}
{{- $name := include "dryadnet.tlsSecret" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $made := genSelfSignedCert "DryadNet" (list "127.0.0.1") (list (include "dryadnet.headHost" .) "localhost") 3650 }}
{{- $data = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
data: {{ toJson $data }}
{{- end }}
