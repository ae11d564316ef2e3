"""What a study found: the best trial, the leaderboard, the finalists and the verdict."""
