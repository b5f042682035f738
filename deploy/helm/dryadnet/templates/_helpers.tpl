{{/* The start of every name. It leaves room for a role and a zone. */}}
{{- define "dryadnet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-dryadnet" .Release.Name) (contains "dryadnet" .Release.Name) -}}
{{- if gt (len $name) 40 -}}
{{- $name = printf "%s-%s" (trunc 31 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "dryadnet.labels" -}}
app.kubernetes.io/name: dryadnet
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "dryadnet.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "dryadnet.tokenSecret" -}}
{{ .Values.token.existingSecret | default (printf "%s-token" (include "dryadnet.name" .)) }}
{{- end }}

{{- define "dryadnet.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (printf "%s-tls" (include "dryadnet.name" .)) }}
{{- end }}

{{- define "dryadnet.headHost" -}}
{{ include "dryadnet.name" . }}-head.{{ .Release.Namespace }}.svc
{{- end }}

{{/* What every Pod has. Service links are off, since a release named dryadnet would set DRYADNET_ variables. */}}
{{- define "dryadnet.pod" -}}
serviceAccountName: {{ include "dryadnet.name" . }}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
{{- end }}

{{/*
For a Pod that must write to a new volume of its own. Kubernetes gives every file on all of the Pod's volumes to the fsGroup and lets
that group write, so a Pod that mounts the user's data never gets this.
*/}}
{{- define "dryadnet.volumeOwner" -}}
{{- $context := deepCopy .Values.podSecurityContext }}
{{- $defaults := dict "fsGroupChangePolicy" "OnRootMismatch" }}
{{- with $context.runAsGroup }}{{ $_ := set $defaults "fsGroup" . }}{{ end }}
{{- merge $context $defaults | toJson }}
{{- end }}

{{- define "dryadnet.probes" -}}
startupProbe:
  httpGet: { path: /healthz, port: status }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 150
livenessProbe:
  httpGet: { path: /healthz, port: status }
  timeoutSeconds: 10
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: status }
  periodSeconds: 5
  timeoutSeconds: 10
{{- end }}

{{/* The variables, mounts and volumes of whoever calls the head and touches the data: workers and clients. */}}
{{- define "dryadnet.callerEnv" -}}
- { name: DRYADNET_TARGET, value: "https://{{ include "dryadnet.headHost" . }}:{{ .Values.head.service.port }}" }
{{- /* Without an fsGroup, a Secret's file belongs to root, and is either unreadable or readable by everybody. */}}
- { name: DRYADNET_TOKEN, valueFrom: { secretKeyRef: { name: {{ include "dryadnet.tokenSecret" . | quote }}, key: token } } }
- { name: DRYADNET_CERTIFICATE, value: /etc/dryadnet/certificate.pem }
- { name: HOME, value: /tmp }
{{- with .Values.s3.endpoint }}
- { name: AWS_ENDPOINT_URL, value: {{ quote . }} }
{{- end }}
{{- with .Values.s3.region }}
- { name: AWS_REGION, value: {{ quote . }} }
{{- end }}
{{- with .Values.s3.existingSecret }}
- { name: AWS_ACCESS_KEY_ID, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: AWS_ACCESS_KEY_ID } } }
- { name: AWS_SECRET_ACCESS_KEY, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: AWS_SECRET_ACCESS_KEY } } }
- { name: AWS_EC2_METADATA_DISABLED, value: "true" }
{{- end }}
{{- end }}

{{- define "dryadnet.callerMounts" -}}
- { name: secrets, mountPath: /etc/dryadnet, readOnly: true }
- { name: tmp, mountPath: /tmp }
{{- if .Values.shared.existingClaim }}
- { name: shared, mountPath: {{ quote .Values.shared.mountPath }} }
{{- end }}
{{- end }}

{{- define "dryadnet.callerVolumes" -}}
- name: secrets
  projected:
    defaultMode: 0444
    sources:
      - secret:
          name: {{ include "dryadnet.tlsSecret" . | quote }}
          items: [{ key: {{ quote .Values.tls.trustedKey }}, path: certificate.pem }]
- { name: tmp, emptyDir: {} }
{{- with .Values.shared.existingClaim }}
- { name: shared, persistentVolumeClaim: { claimName: {{ quote . }} } }
{{- end }}
{{- end }}
