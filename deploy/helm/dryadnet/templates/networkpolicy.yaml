{{- /* Outgoing traffic is left open: jobs read from wherever their data is. */}}
{{- if .Values.networkPolicy.enabled }}
{{- range $role, $ports := dict "head" "[{ port: grpc }, { port: browser }]" "worker" "[{ port: channels }]" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "dryadnet.name" $ }}-{{ $role }}
  labels: {{- include "dryadnet.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "dryadnet.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  policyTypes: [Ingress]
  ingress:
    - ports: {{ $ports }}
      from:
        - podSelector:
            matchLabels: {{- include "dryadnet.labels" $ | nindent 14 }}
            matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [head, worker] }]
        {{- if eq $role "head" }}
        - podSelector: { matchLabels: { dryadnet/client: {{ quote $.Release.Name }} } }
        {{- range $.Values.networkPolicy.clients }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
    {{- with $.Values.networkPolicy.monitoring }}
    - ports: [{ port: status }]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
