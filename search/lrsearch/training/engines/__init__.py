"""Engines advance runs through batches and predict; they know nothing of schedules or epochs."""
