"""What a study consists of, as plain values: its definition, trials, epochs and jobs."""
