apiVersion: v1
kind: Service
metadata: {name: seismic-public, namespace: groundwatch}
spec:
  type: LoadBalancer
  selector: {app: seismic}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: v1
kind: Service
metadata: {name: flow-public, namespace: groundwatch}
spec:
  type: LoadBalancer
  selector: {app: flow}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: v1
kind: Service
metadata: {name: console-public, namespace: groundwatch}
spec:
  type: LoadBalancer
  selector: {app: console}
  ports: [{name: https, port: 443, targetPort: 8470}]
