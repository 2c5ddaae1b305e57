"""scikit-learn's conventions, without depending on it."""

import inspect
from typing import Any, Self


class Estimator:
    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        return {
            each.name: each.default for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Changes arguments of the constructor."""
        if unknown := params.keys() - self._defaults().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """Stores a constructor's `locals()` unchanged, as cloning requires."""
        for name, value in arguments.items():
            if name not in ("self", "__class__"):
                setattr(self, name, value)

    def __repr__(self) -> str:
        defaults = self._defaults()
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = [
            f"{name}={text if len(text) <= 80 else '...'}"
            for name, text in shown.items()
            if text != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=InputTags(allow_nan=True))
