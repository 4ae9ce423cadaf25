apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
labels: [{pairs: {app: flow}, includeSelectors: true}]
patches:
  - {target: {name: service}, patch: "- {op: replace, path: /metadata/name, value: flow}"}
  - {target: {kind: Deployment}, patch: "- {op: remove, path: /spec/replicas}"}  # Its autoscaler sets them.
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
