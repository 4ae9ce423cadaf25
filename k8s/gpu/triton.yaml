apiVersion: apps/v1
kind: Deployment
metadata: {name: triton, namespace: groundwatch}
spec:
  strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}  # There may be no spare GPU.
  template:
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: main
          image: groundwatch-triton-gpu
          command:
            - /opt/groundwatch/deploy/guard-triton
            - tritonserver
            - --model-repository=/opt/groundwatch/model_repository
            - --model-config-name=gpu
            - --model-control-mode=explicit
            - --load-model=groundwatch
          resources:
            requests: {memory: 2Gi}
            limits: {memory: 6Gi, nvidia.com/gpu: 1}
