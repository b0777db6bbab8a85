# Gives the ml workers an NVIDIA GPU. docs/deployment.md says how to turn it on.
services:
  ml:
    build:
      args:
        # PyPI's torch, which brings CUDA with it.
        TORCH_INDEX: ""
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
