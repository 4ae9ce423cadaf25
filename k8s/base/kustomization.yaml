apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: groundwatch
resources:
  - ../../deploy
  - namespace.yaml
  - seismic
  - flow
  - fusion
  - adaptation
  - console
  - redis.yaml
  - triton.yaml
  - autoscaling.yaml
  - network.yaml
patches:
  - {target: {kind: Deployment|StatefulSet}, path: confined.yaml}
