"""The task `multiscale-mlp`: a perceptron that learns on coarse images first."""
