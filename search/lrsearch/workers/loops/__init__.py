"""Workers that feed jobs to a user's own loop: in the process that calls `tune`, or in one of `run`'s."""
