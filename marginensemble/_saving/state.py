"""Format 2: an estimator's parameters, and its model as plain data with a checksum."""

import inspect
from typing import Any

from sklearn.base import BaseEstimator

from .._checks import require
from . import format1
from .arrays import checksum, compress, expand

FORMAT_VERSION = 2


class SavedEstimator(BaseEstimator):
    """An estimator that keeps all it has learnt in one attribute, ``_model``.

    A subclass says how that model is loaded, and which public attributes it gives.
    The model has a method ``to_state``.
    """

    _model: Any

    @staticmethod
    def _load_model(state: dict[str, Any]) -> Any:
        """Undo the model's ``to_state``."""
        raise NotImplementedError

    def _public_attributes(self, model: Any) -> dict[str, Any]:
        """Return the fitted attributes, by name."""
        raise NotImplementedError

    def _set_model(self, model: Any) -> None:
        """Replace all fitted attributes in one step, which nothing can interrupt."""
        fitted = self._public_attributes(model) | {"_model": model}
        self.__dict__ = self._split_attributes()[0] | fitted

    def _split_attributes(self) -> tuple[dict[str, Any], Any]:
        """Separate the model from the parameters and a subclass's own attributes."""
        attributes = dict(vars(self))
        if (model := attributes.pop("_model", None)) is not None:
            for name in self._public_attributes(model):
                attributes.pop(name, None)
        return attributes, model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __copy__(self) -> Any:
        """Share the model, which is never changed, without saving and loading it."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        attributes, model = self._split_attributes()
        saved = None if model is None else compress(model.to_state())
        return {
            "format_version": FORMAT_VERSION,
            "parameters": attributes,
            "model": saved,
            "checksum": checksum(saved),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.get("format_version") if isinstance(state, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(
                f"This model was saved in format {version} by a newer release of "
                f"marginensemble, and this one reads up to format {FORMAT_VERSION}. "
                "Upgrade marginensemble."
            )
        try:
            parameters, saved = _read(state)
            parameters = self._default_parameters() | parameters
            model = None if saved is None else self._load_model(saved)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(
                f"The saved {type(self).__name__} is damaged ({error}). Restore the "
                "file from a copy, or fit the model again."
            ) from error
        self.__dict__ = parameters
        if model is not None:
            self._set_model(model)

    def _default_parameters(self) -> dict[str, Any]:
        """Return the defaults, for parameters that the saving release did not have."""
        parameters = inspect.signature(type(self)).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}


def _read(state: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Return the parameters and the model's state, from any format."""
    if format1.is_format1(state):
        return format1.migrate(state)
    require(state["format_version"] == FORMAT_VERSION, "format_version")
    require(state["checksum"] == checksum(state["model"]), "the checksum")
    return state["parameters"], expand(state["model"])
