"""Where checkpoints are kept. Each attempt has its own, so a worker back from the dead harms none."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from lrsearch.jobs.dispatcher import Claim

FOLDER_VARIABLE = "LRSEARCH_CHECKPOINT_DIR"


class Checkpoints:
    def __init__(self, study_id: str) -> None:
        root = Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("lrsearch") / "checkpoints")
        # Parsed, so that a stored study cannot point at another folder.
        self.folder = root / uuid.UUID(study_id).hex

    def path(self, trial_id: int) -> Path:
        return self.folder / f"{trial_id}.pt"

    def to_resume(self, claim: Claim) -> Path | None:
        """The newest checkpoint of an earlier attempt that this machine can reach."""
        paths = map(self.path, reversed(claim.earlier_ids))
        return next(filter(os.path.isfile, paths), None)

    def discard(self, claim: Claim) -> None:
        for trial_id in (*claim.earlier_ids, claim.trial.id):
            with suppress(OSError):
                self.path(trial_id).unlink()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
