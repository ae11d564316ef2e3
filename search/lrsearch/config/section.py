"""What every table of a study file has in common: forgiving spelling, strict content, plain errors."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from lrsearch.errors import LrsearchError, unknown_name


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def normal_keys(table: dict[str, Any]) -> dict[str, Any]:
    """The table with its keys in lower case, refusing two spellings of one key."""
    normal: dict[str, Any] = {}
    for key, value in table.items():
        if normal_key(key) in normal:
            raise LrsearchError(f"The key {normal_key(key)!r} is given twice.")
        normal[normal_key(key)] = value
    return normal


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


ANY_CASE = BeforeValidator(_lower)
type Whole = Annotated[int, BeforeValidator(_not_boolean)]
type Real = Annotated[float, BeforeValidator(_not_boolean)]


class Section(BaseModel):
    """One table of a study file."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_table(cls, table: Any) -> Any:
        return cls.arrange(table) if isinstance(table, dict) else table

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(cls.model_fields)

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        """The table as this class's fields."""
        for key in table.keys() - cls.known_keys():
            raise LrsearchError(unknown_name("key", key, cls.known_keys()))
        return table

    @classmethod
    def read(cls, table: dict[str, Any]) -> Self:
        """Validate `table`, and name the key and value of its first fault."""
        try:
            return cls.model_validate(table)
        except ValidationError as errors:
            fault = errors.errors()[0]
        key = ".".join(str(part) for part in fault["loc"])
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, LrsearchError):
            message = str(cause)
        elif fault["type"] == "model_type":
            message = f"Input should be a table, as in [{key}]; got {fault['input']!r}."
        else:
            message = f"{cause or fault['msg']}; got {fault['input']!r}."
        raise LrsearchError(f"{key}: {message}" if key else message)
