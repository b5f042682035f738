{{- $workers := .Values.workers }}
{{- if not (and (dig "limits" "cpu" "" $workers.resources) (dig "limits" "memory" "" $workers.resources)) }}
{{- fail "A worker's slots and memory come from its limits. Set cpu and memory in workers.resources.limits." }}
{{- end }}
{{- $context := toJson .Values.podSecurityContext }}
{{- if $workers.scratch.storageClass }}
{{- $context = include "dryadnet.volumeOwner" . }}
{{- $mayHoldData := .Values.shared.existingClaim }}
{{- range $workers.volumes }}
{{- if not (or (hasKey . "secret") (hasKey . "configMap") (hasKey . "projected") (hasKey . "emptyDir")) }}{{ $mayHoldData = true }}{{ end }}
{{- end }}
{{- if and $mayHoldData (not (hasKey .Values.podSecurityContext "fsGroup")) }}
{{- fail "workers.scratch.storageClass needs an fsGroup, and Kubernetes would give the files on your other volumes to that group too. Set podSecurityContext.fsGroup to the group that they have, or use the node's disk for scratch." }}
{{- end }}
{{- end }}
{{- range $zone := $workers.zones | default (list "") | toStrings }}
{{- $name := printf "%s-worker-%s" (include "dryadnet.name" $) (lower $zone | replace "_" "-") | trimSuffix "-" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote $name }}
  labels: {{- include "dryadnet.labels" $ | nindent 4 }}
    app.kubernetes.io/component: worker
spec:
  {{- if not $workers.autoscaling.enabled }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  # A new worker has joined before an old one hands over.
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  selector:
    matchLabels: {{- include "dryadnet.labels" $ | nindent 6 }}
      app.kubernetes.io/component: worker
      dryadnet/zone: {{ quote $zone }}
  template:
    metadata:
      labels: {{- include "dryadnet.labels" $ | nindent 8 }}
        app.kubernetes.io/component: worker
        dryadnet/zone: {{ quote $zone }}
      annotations: {{ toJson $workers.podAnnotations }}
    spec: {{- include "dryadnet.pod" $ | nindent 6 }}
      securityContext: {{ $context }}
      # After the drain, a worker may still finish a commit, stop its submitted programs and remove its files.
      terminationGracePeriodSeconds: {{ add $workers.drainSeconds 45 }}
      nodeSelector: {{ merge (ternary (dict) (dict "topology.kubernetes.io/zone" $zone) (empty $zone)) $workers.nodeSelector | toJson }}
      tolerations: {{ toJson $workers.tolerations }}
      affinity: {{ toJson $workers.affinity }}
      containers:
        - name: worker
          image: {{ include "dryadnet.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [dryad, worker]
          args:
            - --name=$(POD_NAME)
            # Two words, since the zone may be empty.
            - --rack
            - $(ZONE)
            - --slots=$(CPU_LIMIT)
            - --memory-limit=$(MEMORY_LIMIT)
            - --scratch=/scratch
            - "--listen={{ $.Values.listenAddress }}:7441"
            - --advertise=$(POD_IP)
            - "--status-listen=http://{{ $.Values.listenAddress }}:7442"
            - --join-time=10m
            - --drain-time={{ int $workers.drainSeconds }}s
            - --log-level={{ $.Values.logLevel }}
            {{- range $workers.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            {{- if $zone }}
            - { name: ZONE, value: {{ quote $zone }} }
            {{- else }}
            - { name: ZONE, valueFrom: { fieldRef: { fieldPath: "metadata.labels['topology.kubernetes.io/zone']" } } }
            {{- end }}
            - { name: CPU_LIMIT, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: "1" } } }
            - { name: MEMORY_LIMIT, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: "1" } } }
            {{- include "dryadnet.callerEnv" $ | nindent 12 }}
            {{- range $workers.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: channels, containerPort: 7441 }
            - { name: status, containerPort: 7442 }
          {{- include "dryadnet.probes" $ | nindent 10 }}
          resources: {{ toJson $workers.resources }}
          securityContext: {{ toJson $.Values.securityContext }}
          volumeMounts:
            - { name: scratch, mountPath: /scratch }
            {{- include "dryadnet.callerMounts" $ | nindent 12 }}
            {{- range $workers.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: scratch
          {{- if $workers.scratch.storageClass }}
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes: [ReadWriteOnce]
                storageClassName: {{ quote $workers.scratch.storageClass }}
                resources: { requests: { storage: {{ quote $workers.scratch.size }} } }
          {{- else }}
          emptyDir: { sizeLimit: {{ quote $workers.scratch.size }} }
          {{- end }}
        {{- include "dryadnet.callerVolumes" $ | nindent 8 }}
        {{- range $workers.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- if $workers.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ quote $name }}
  labels: {{- include "dryadnet.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ quote $name }} }
  minReplicas: {{ $workers.autoscaling.minReplicas }}
  maxReplicas: {{ $workers.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ $workers.autoscaling.cpuUtilization }} } }
{{- end }}
{{- end }}
---
# A materialized table has two copies, so workers are evicted one at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "dryadnet.name" . }}-worker
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "dryadnet.labels" . | nindent 6 }}
      app.kubernetes.io/component: worker
