apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: seismic}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: seismic}
  minReplicas: 2
  maxReplicas: 32
  metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: flow}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: flow}
  minReplicas: 2
  maxReplicas: 32
  metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}]
---
# A queue holds only what is not yet scored, so its length is the backlog. There is a trigger for each partition.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: fusion}
spec:
  scaleTargetRef: {name: fusion}
  minReplicaCount: 2
  maxReplicaCount: 4
  triggers:
    - type: redis-streams
      authenticationRef: {name: redis}
      metadata: {address: "redis.groundwatch.svc:6379", enableTLS: "true", stream: "gw:{p0}:queue", streamLength: "64"}
    - type: redis-streams
      authenticationRef: {name: redis}
      metadata: {address: "redis.groundwatch.svc:6379", enableTLS: "true", stream: "gw:{p1}:queue", streamLength: "64"}
    - type: redis-streams
      authenticationRef: {name: redis}
      metadata: {address: "redis.groundwatch.svc:6379", enableTLS: "true", stream: "gw:{p2}:queue", streamLength: "64"}
    - type: redis-streams
      authenticationRef: {name: redis}
      metadata: {address: "redis.groundwatch.svc:6379", enableTLS: "true", stream: "gw:{p3}:queue", streamLength: "64"}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: redis}
spec:
  secretTargetRef:
    - {parameter: password, name: groundwatch-env, key: REDIS_PASSWORD}
    - {parameter: ca, name: groundwatch-server, key: ca.pem}
