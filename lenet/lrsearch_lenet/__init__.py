"""The built-in tasks: Fashion-MNIST, the LeNets, and their fused CPU kernels."""
