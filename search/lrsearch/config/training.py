"""The `[training]` table."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainValidator,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    model_serializer,
)

from lrsearch.config.optimizers import BATCH_SIZE, DEFAULT_OPTIMIZER, OPTIMIZERS, SETTINGS
from lrsearch.config.params import Param, argument_names, usual_values
from lrsearch.config.section import ANY_CASE, Section, Whole
from lrsearch.config.spaces import read_space, write_space
from lrsearch.errors import OWN_LOOP, LrsearchError, unknown_name
from lrsearch.schedules.parameters import MOST_UPDATES

MOST_EPOCHS = 10_000
MOST_PACKED = 1_024


def _read_pack(written: Any) -> Any:
    if isinstance(written, str) and written.strip().lower() == "auto":
        return "auto"
    with suppress(ValidationError):
        if 1 <= (size := TypeAdapter(Whole).validate_python(written)) <= MOST_PACKED:
            return size
    raise LrsearchError(f'Must be "auto" or a whole number from 1 to {MOST_PACKED}; got {written!r}.')


def _read_optimizer(written: Any) -> str | None:
    if written is not None and str(written).strip().lower() not in OPTIMIZERS:
        unknown = unknown_name("optimizer", str(written), OPTIMIZERS)
        raise LrsearchError(f"{unknown} For any other, give the Task an optimizer of its own.")
    return written and str(written).strip().lower()


class TrainingSettings(Section):
    epochs: Whole = Field(default=8, ge=1, le=MOST_EPOCHS)
    steps: Whole | None = Field(default=None, ge=1, le=MOST_UPDATES)
    """The updates of a loop that has no epochs."""
    optimizer: Annotated[str | None, PlainValidator(_read_optimizer)] = None
    """None leaves it to the task: its own if it has one, or else the default."""
    spaces: dict[str, Any]
    """Those of `SETTINGS` that are given. Which defaults apply is known once the task is."""
    engine: Annotated[Literal["auto", "torch", "packed", "fused"], ANY_CASE] = "auto"
    data: Annotated[Literal["split", "all"], ANY_CASE] = "split"
    """"all" trains on the validation data too, and scores on the test data."""
    pack: Annotated[int | Literal["auto"], PlainValidator(_read_pack)] = "auto"
    """The most runs that one worker trains at once on the packed engine."""
    shuffle: bool = True
    """False takes the examples in their stored order, in every epoch."""

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*(name for name in cls.model_fields if name != "spaces"), *SETTINGS]

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        for key in table.keys() - cls.known_keys():
            raise LrsearchError(f"{unknown_name('key', key, cls.known_keys())} {OWN_LOOP}")
        spaces = {
            name: read_space(table[name], partial(each.check, name), integer=each.integer, lists=each.integer)
            for name, each in SETTINGS.items()
            if name in table
        }
        return table | {"spaces": spaces}

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        table: dict[str, Any] = dump(self)
        del table["spaces"], table["epochs" if self.steps else "steps"]
        return table | {name: write_space(space) for name, space in self.spaces.items()}

    @property
    def unit(self) -> Literal["step", "epoch"]:
        return "step" if self.steps else "epoch"

    @property
    def length(self) -> int:
        """Of a full run, in its `unit`."""
        return self.steps or self.epochs

    @property
    def scored_on(self) -> Literal["validation", "test"]:
        return "test" if self.data == "all" else "validation"

    @property
    def params(self) -> list[Param]:
        return [
            Param(name, space, (SETTINGS[name].low, SETTINGS[name].high))
            for name, space in self.spaces.items()
        ]

    @property
    def values(self) -> dict[str, Any]:
        return usual_values(self.params)

    @property
    def batch_size(self) -> int:
        """The usual one, if several are searched."""
        return int(self.values.get(BATCH_SIZE, SETTINGS[BATCH_SIZE].default))

    def at(self, values: Mapping[str, Any]) -> Self:
        """With each setting fixed at its value in one run."""
        fixed = {name: values.get(name, usual) for name, usual in self.values.items()}
        return self.model_copy(update={"spaces": fixed})

    def for_optimizer(self, own: Callable[..., object] | None, own_params: Collection[str] = ()) -> Self:
        """With the defaults that apply, given the task's `own` optimizer. Refuses what would be ignored."""
        if own and self.optimizer:
            raise LrsearchError(
                f'training.optimizer = "{self.optimizer}" would be ignored: the task has an optimizer of its '
                "own. Leave the key out."
            )
        name = None if own else self.optimizer or DEFAULT_OPTIMIZER
        taken = [
            BATCH_SIZE,
            *(argument_names(own, 1) if own else argument_names(OPTIMIZERS[str(name)].arguments)),
        ]
        for key in self.spaces.keys() - taken:
            who, cure = (
                (name, "") if name else ("the task's optimizer", f", or give that function a {key} argument")
            )
            raise LrsearchError(
                f"training.{key} would be ignored: {who} does not take it. Leave it out{cure}."
            )
        # A user's optimizer has its own defaults.
        defaults = {
            key: each.default for key, each in SETTINGS.items() if key in ([BATCH_SIZE] if own else taken)
        }
        spaces = defaults | self.spaces
        for key in spaces.keys() & own_params:
            raise LrsearchError(
                f"params.{key} is a setting of [training] here. Give it only as training.{key}."
            )
        return self.model_copy(
            update={"optimizer": name, "spaces": {k: spaces[k] for k in SETTINGS if k in spaces}}
        )
