"""The fused CPU engine for both LeNets."""
