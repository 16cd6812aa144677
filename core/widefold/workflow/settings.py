"""What the sections of a workflow have in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]
