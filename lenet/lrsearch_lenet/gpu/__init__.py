"""The LeNets as Triton kernels, for a pack of runs on one GPU."""
