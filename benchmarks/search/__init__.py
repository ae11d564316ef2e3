"""How good a searcher's pick is, on fresh seeds and unseen data, for the training that it spent."""
