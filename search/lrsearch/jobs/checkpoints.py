"""Where checkpoints are kept. Each attempt has its own, so a worker back from the dead harms none."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from lrsearch.jobs.dispatcher import Claim

FOLDER_VARIABLE = "LRSEARCH_CHECKPOINT_DIR"


def checkpoint_root() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("lrsearch") / "checkpoints").absolute()


class Checkpoints:
    def __init__(self, study_id: str) -> None:
        # Parsed, so that a stored study cannot point at another folder.
        self.folder = checkpoint_root() / uuid.UUID(study_id).hex

    def path(self, trial_id: int) -> Path:
        return self.folder / f"{trial_id}.pt"

    def to_resume(self, claim: Claim) -> Path | None:
        """The newest checkpoint of an earlier attempt that this machine can reach."""
        paths = (self.path(attempt.id) for attempt in reversed(claim.earlier))
        return next(filter(os.path.isfile, paths), None)

    def inherited_folder(self, claim: Claim) -> Path:
        """A folder for a user's own files. The newest that an earlier attempt left is moved to its place."""
        own = self.folder / str(claim.trial.id)
        for attempt in reversed(claim.earlier):
            with suppress(OSError):
                return (self.folder / str(attempt.id)).rename(own)
        return own

    def discard(self, claim: Claim) -> None:
        for attempt in (*claim.earlier, claim.trial):
            shutil.rmtree(self.folder / str(attempt.id), ignore_errors=True)
            with suppress(OSError):
                self.path(attempt.id).unlink()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
