"""Training that begins on coarse grids.

It joins a study as a `Technique` (`settings.py`), a task as an `Extension` (`task.py`), a run as a
`Controller` (`ladder.py`), and the overview as a section (`overview.py`).
"""
