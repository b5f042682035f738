{{- $name := printf "%s-head" (include "dryadnet.name" .) }}
{{- $head := .Values.head -}}
apiVersion: apps/v1
# Unlike a Deployment, a StatefulSet starts no second Pod while the first may still run, also when that is deleted or evicted.
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
    app.kubernetes.io/component: head
spec:
  replicas: 1
  serviceName: {{ $name }}
  # So that an upgrade also replaces a head that never became ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "dryadnet.labels" . | nindent 6 }}
      app.kubernetes.io/component: head
  template:
    metadata:
      labels: {{- include "dryadnet.labels" . | nindent 8 }}
        app.kubernetes.io/component: head
      annotations: {{ toJson $head.podAnnotations }}
    spec: {{- include "dryadnet.pod" . | nindent 6 }}
      securityContext: {{ include "dryadnet.volumeOwner" . }}
      nodeSelector: {{ toJson $head.nodeSelector }}
      tolerations: {{ toJson $head.tolerations }}
      affinity: {{ toJson $head.affinity }}
      containers:
        - name: head
          image: {{ include "dryadnet.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [dryad, head]
          args:
            - "--listen=https://{{ .Values.listenAddress }}:7440"
            - "--status-listen=http://{{ .Values.listenAddress }}:7442"
            - --state=/var/lib/dryadnet/state
            - --token-file=/etc/dryadnet/token
            - --certificate=/etc/dryadnet/tls.crt
            - --key=/etc/dryadnet/tls.key
            - --restart-time={{ $head.restartTime | default "10m" }}
            - --log-level={{ .Values.logLevel }}
            {{- if $head.browser.enabled }}
            - "--ui-listen=https://{{ .Values.listenAddress }}:7443"
            {{- range concat (list $name (include "dryadnet.headHost" .)) $head.browser.hosts }}
            - {{ printf "--ui-host=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- range $head.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - { name: HOME, value: /tmp }
          ports:
            - { name: grpc, containerPort: 7440 }
            - { name: status, containerPort: 7442 }
            - { name: browser, containerPort: 7443 }
          {{- include "dryadnet.probes" . | nindent 10 }}
          resources: {{ toJson $head.resources }}
          securityContext: {{ toJson .Values.securityContext }}
          volumeMounts:
            - { name: state, mountPath: /var/lib/dryadnet }
            - { name: secrets, mountPath: /etc/dryadnet, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: state, persistentVolumeClaim: { claimName: {{ $head.state.existingClaim | default $name | quote }} } }
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: { name: {{ include "dryadnet.tokenSecret" . | quote }}, items: [{ key: token, path: token }] }
              - secret:
                  name: {{ include "dryadnet.tlsSecret" . | quote }}
                  items: [{ key: tls.crt, path: tls.crt }, { key: tls.key, path: tls.key }]
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
  annotations: {{ toJson $head.service.annotations }}
spec:
  type: {{ $head.service.type }}
  # Workers must reach a restarted head within a lease, so they do not wait for its readiness probe.
  publishNotReadyAddresses: true
  {{- if has $head.service.type (list "LoadBalancer" "NodePort") }}
  # Keeps the client's address, which the NetworkPolicy must see.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "dryadnet.labels" . | nindent 4 }}
    app.kubernetes.io/component: head
  ports:
    - { name: grpc, port: {{ $head.service.port }}, targetPort: grpc }
    {{- if $head.browser.enabled }}
    - { name: browser, port: 7443, targetPort: browser }
    {{- end }}
{{- if not $head.state.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $head.state.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: { requests: { storage: {{ quote $head.state.size }} } }
{{- end }}
