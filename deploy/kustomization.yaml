# The files that Kubernetes shares with Compose.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - {name: site, files: [site.yaml]}
  - {name: redis, files: [redis.conf]}
