# Nothing comes in but what the other policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed}
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: services}
spec:
  podSelector: {matchLabels: {tier: service}}
  ingress:
    - ports: [{port: 50051}, {port: 8470}]  # These need TLS and a credential.
    - ports: [{port: 9464}]
      from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: redis}
spec:
  podSelector: {matchLabels: {app: redis}}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector: {matchLabels: {tier: service}}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: keda}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: triton}
spec:
  podSelector: {matchLabels: {app: triton}}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8001}]
      from: [{podSelector: {matchLabels: {app: fusion}}}]
