apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
labels: [{pairs: {app: fusion}, includeSelectors: true}]
patches:
  - {target: {name: service}, patch: "- {op: replace, path: /metadata/name, value: fusion}"}
  - {target: {kind: Deployment}, patch: "- {op: remove, path: /spec/replicas}"}  # Its autoscaler sets them.
