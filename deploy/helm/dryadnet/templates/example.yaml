{{- if .Values.example.enabled -}}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision has its own.
  name: {{ include "dryadnet.name" . }}-example-{{ .Release.Revision }}
  labels: {{- include "dryadnet.labels" . | nindent 4 }}
    app.kubernetes.io/component: example
spec:
  # Another try would submit the program a second time.
  backoffLimit: 0
  template:
    metadata:
      labels: {{- include "dryadnet.labels" . | nindent 8 }}
        app.kubernetes.io/component: example
        dryadnet/client: {{ quote .Release.Name }}
    spec: {{- include "dryadnet.pod" . | nindent 6 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      restartPolicy: Never
      containers:
        - name: example
          image: {{ .Values.example.image | default (include "dryadnet.image" .) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: {{ toStrings .Values.example.command | toJson }}
          env:
            {{- include "dryadnet.callerEnv" . | nindent 12 }}
            {{- range .Values.example.env }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ toJson .Values.example.resources }}
          securityContext: {{ toJson .Values.securityContext }}
          volumeMounts: {{- include "dryadnet.callerMounts" . | nindent 12 }}
      volumes: {{- include "dryadnet.callerVolumes" . | nindent 8 }}
{{- end }}
