"""The one door for a trial: take a job, report scores, learn whether to stop, finish. No torch."""
