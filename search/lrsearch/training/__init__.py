"""Tasks, engines and the one training loop."""
