# Load balancers for gateways and operators outside the cluster. They pass TLS through.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [services.yaml]
