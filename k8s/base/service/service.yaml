apiVersion: apps/v1
kind: Deployment
metadata: {name: service}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  template:
    metadata:
      labels: {tier: service}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {tier: service}}}
      containers:
        - name: main
          image: groundwatch
          args: [serve, $(SERVICE), --max-connection-age, "300"]
          env:
            - {name: SERVICE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: groundwatch-env, key: REDIS_PASSWORD}}}
            - {name: GROUNDWATCH_REDIS, value: "rediss://:$(REDIS_PASSWORD)@redis:6379?ssl_ca_certs=/etc/groundwatch/secrets/ca.pem"}
            - {name: GROUNDWATCH_TRITON, value: "grpcs://triton:8001"}
            - {name: GROUNDWATCH_SITE, value: /etc/groundwatch/site/site.yaml}
            - {name: GROUNDWATCH_SECRETS, value: /etc/groundwatch/secrets}
            - {name: GROUNDWATCH_HOST, value: 0.0.0.0}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # Kubernetes' own gRPC probe cannot speak TLS.
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, failureThreshold: 90}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, timeoutSeconds: 2}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 5, timeoutSeconds: 3}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: site, mountPath: /etc/groundwatch/site}
      volumes:
        - {name: site, configMap: {name: site}}
---
# Headless, so that a gRPC client finds every replica and takes them in turn.
apiVersion: v1
kind: Service
metadata: {name: service}
spec:
  clusterIP: None
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: service}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {tier: service}}
