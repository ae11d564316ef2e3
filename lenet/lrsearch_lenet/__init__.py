"""The built-in tasks: Fashion-MNIST, the LeNets, and their fused kernels for CPUs and GPUs."""
