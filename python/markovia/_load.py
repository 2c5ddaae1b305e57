"""Reading a model file of either sort."""

import os
from typing import Any

from ._files import read_tree
from .continuous import StateSpace
from .errors import ModelError
from .general import HMM


def load(path: str | os.PathLike[str], **arguments: Any) -> HMM | StateSpace:
    """Reads a model file, whether Python or the markovia command wrote it.

    `arguments` are the constructor's that a file does not hold, such as a nonlinear model's functions.
    """
    try:
        tree = read_tree(path)
        if isinstance(tree, dict) and "kind" in tree:
            return StateSpace.from_dict(tree, **arguments)
        return HMM.from_dict(tree).set_params(**arguments)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
