"""A study in SQL: storage, the budget, claims, sampling and pruning."""
