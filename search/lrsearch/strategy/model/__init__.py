"""One model from a run's curve, parameters and length to its score. It proposes, prunes and ranks."""
