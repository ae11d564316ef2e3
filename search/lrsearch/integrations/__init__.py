"""Other people's training: a loop of their own, Lightning and Hugging Face. It knows nothing of storage."""
