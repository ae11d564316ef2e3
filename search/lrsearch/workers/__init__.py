"""Joins the study to the training loop, in processes of their own."""
