"""The variables of a run's NetCDF output, as arrays."""

import importlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


def optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise ModuleNotFoundError(f"to_{name}() needs {name}; install it with pip", name=name) from None


@dataclass
class Fields:
    """Empty on a rank that gets none."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    dimensions: dict[str, list[str]] = field(default_factory=dict)
    attributes: dict[str, dict[str, Any]] = field(default_factory=dict)  # under "", those of the whole

    @classmethod
    def of(cls, gathered: tuple[str, list[Any]] | None) -> "Fields":
        fields = cls()
        if gathered is None:
            return fields
        header = json.loads(gathered[0])
        fields.attributes[""] = header["attributes"]
        for variable, values in zip(header["variables"], gathered[1], strict=True):
            name, attributes = variable["name"], variable["attributes"]
            if (fill := attributes.pop("_FillValue", None)) is not None:
                values[values == fill] = np.nan
            shape = [length or -1 for length in variable["shape"]]
            fields.arrays[name] = values.reshape(shape).astype(variable["type"], copy=False)
            fields.dimensions[name] = variable["dimensions"]
            fields.attributes[name] = attributes
        return fields

    def variables(self) -> dict[str, Any]:
        """As xarray takes them."""
        return {
            name: (self.dimensions[name], array, dict(self.attributes[name]))
            for name, array in self.arrays.items()
        }
