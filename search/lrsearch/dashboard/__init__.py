"""Figures, the overview page, and the server that shows it beside optuna-dashboard."""
