"""What to run next, when to stop it, and whom to confirm. No torch, and no SQL."""
