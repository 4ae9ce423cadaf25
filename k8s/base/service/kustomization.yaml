# What the five services have in common. Each one's folder names it and says what differs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml]
