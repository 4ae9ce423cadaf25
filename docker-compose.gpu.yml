# Scores on an NVIDIA GPU, with Triton's native ONNX Runtime backend. Add it with a second --file.
services:
  triton:
    build: {context: ., target: triton-gpu}
    entrypoint:
      - /opt/groundwatch/deploy/guard-triton
      - tritonserver
      - --model-repository=/opt/groundwatch/model_repository
      - --model-config-name=gpu
      - --model-control-mode=explicit
      - --load-model=groundwatch
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
