"""A small pretrained transformer, and docstrings of Python's own library: which package is each from?"""

import ast
import random
import sysconfig
from pathlib import Path

from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel, logging

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = ("asyncio", "email", "logging", "unittest")

logging.set_verbosity_error()
logging.disable_progress_bar()
tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)


def pretrained_model() -> PreTrainedModel:
    """Its first two layers, with the embeddings frozen, so that a run takes a second on a CPU."""
    model = AutoModelForSequenceClassification.from_pretrained(
        PRETRAINED, num_labels=len(PACKAGES), num_hidden_layers=2
    )
    model.bert.embeddings.requires_grad_(False)
    return model


def first_lines(package: str) -> list[str]:
    files = Path(sysconfig.get_path("stdlib"), package).glob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    docstrings = (ast.get_docstring(node) for node in nodes if isinstance(node, ast.FunctionDef))
    return sorted({text.splitlines()[0] for text in docstrings if text})


rows = [
    {**tokenizer(line, truncation=True, max_length=20), "label": label}
    for label, package in enumerate(PACKAGES)
    for line in first_lines(package)
]
random.Random(0).shuffle(rows)
training_rows, validation_rows = rows[:128], rows[128:256]
