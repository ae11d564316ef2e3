"""Building blocks for fused CPU engines. They know nothing of any one network."""
