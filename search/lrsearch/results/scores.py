"""Scores as text."""


def score_text(score: float | None, *, signed: bool = False) -> str:
    """Four decimals where they suit, as for an accuracy; else four digits."""
    if score is None:
        return "–"
    style = "g" if abs(score) >= 100 or 0 < abs(score) < 5e-5 else "f"
    return f"{score:{'+' if signed else ''}.4{style}}"
