# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up

services:
  worker:
    # Its own name, or compose would reuse an image that was built without CUDA.
    image: lrsearch-worker-gpu
    build:
      context: .
      args:
        TORCH_INDEX: ""
    # One process for each GPU. Unlike auto, cuda fails where there is none.
    command: [lrsearch, run, "${LRSEARCH_STUDY:-quick}", --device, cuda]
    # For the DataLoader processes of every GPU. A limit: only what is used takes memory.
    shm_size: 8gb
    deploy:
      # A second container would see the same GPUs.
      replicas: 1
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
