apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
labels: [{pairs: {app: seismic}, includeSelectors: true}]
patches:
  - {target: {name: service}, patch: "- {op: replace, path: /metadata/name, value: seismic}"}
  - {target: {kind: Deployment}, patch: "- {op: remove, path: /spec/replicas}"}  # Its autoscaler sets them.
