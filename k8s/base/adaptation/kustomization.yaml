apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
labels: [{pairs: {app: adaptation}, includeSelectors: true}]
patches:
  - {target: {name: service}, patch: "- {op: replace, path: /metadata/name, value: adaptation}"}
