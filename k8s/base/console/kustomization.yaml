apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
labels: [{pairs: {app: console}, includeSelectors: true}]
patches:
  - {target: {name: service}, patch: "- {op: replace, path: /metadata/name, value: console}"}
  # The page, and the variables that the site file's alerts use.
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: https, containerPort: 8470}}
      - {op: add, path: /spec/template/spec/containers/0/envFrom, value: [{secretRef: {name: groundwatch-site, optional: true}}]}
  - {target: {kind: Service}, patch: "- {op: add, path: /spec/ports/-, value: {name: https, port: 8470}}"}
