apiVersion: apps/v1
kind: Deployment
metadata: {name: triton}
spec:
  replicas: 2
  selector: {matchLabels: {app: triton}}
  template:
    metadata: {labels: {app: triton}}
    spec:
      containers:
        - name: main
          image: groundwatch-triton-cpu
          command: [/opt/groundwatch/deploy/guard-triton, /opt/groundwatch/scripts/triton]
          env:
            - {name: GROUNDWATCH_SECRETS, value: /etc/groundwatch/secrets}
            - {name: GROUNDWATCH_HOST, value: 0.0.0.0}
            - {name: GROUNDWATCH_PORT, value: "8001"}
          ports: [{name: grpc, containerPort: 8001}]
          startupProbe: {tcpSocket: {port: grpc}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {tcpSocket: {port: grpc}, periodSeconds: 2}
          livenessProbe: {tcpSocket: {port: grpc}}
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts: [{name: shared, mountPath: /dev/shm}]
      volumes: [{name: shared, emptyDir: {medium: Memory, sizeLimit: 512Mi}}]
---
# Headless, because scorers load each model version on every replica.
apiVersion: v1
kind: Service
metadata: {name: triton}
spec:
  clusterIP: None
  selector: {app: triton}
  ports: [{name: grpc, port: 8001}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: triton}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: triton}}
