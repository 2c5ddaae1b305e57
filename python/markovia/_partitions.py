"""Data that lies in parts on the workers of a Dask cluster."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

try:
    import dask
    import distributed
except ImportError as error:
    raise ImportError('markovia.distributed needs Dask: pip install "markovia[distributed]"') from error

from ._data import About, Data
from ._steps import symbol_for
from .errors import DataError

LOOPBACK = "127.0.0.1"


@functools.cache
def _own_client() -> Any:
    cluster = distributed.LocalCluster(
        host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0", scheduler_kwargs={"dashboard": False}
    )
    return distributed.Client(cluster, set_as_default=False)


def local_client() -> Any:
    """The client of a `LocalCluster` that listens only on loopback. It starts at first use, and is then kept."""
    if _own_client().status != "running":
        _own_client.cache_clear()
    return _own_client()


def _client_for(parts: Sequence[Any]) -> Any:
    """That of any futures, or else Dask's current one."""
    for part in parts:
        if isinstance(part, distributed.Future):
            return part.client
    try:
        return distributed.default_client()
    except ValueError:
        return local_client()


def _parts_of(data: Any, about: About) -> list[Any]:
    if not hasattr(data, "to_delayed"):
        if not isinstance(data, list | tuple) or not data:
            raise TypeError("the data must be a list of partitions, or a Dask frame")
        return list(data)
    parts = list(np.ravel(data.to_delayed())) if hasattr(data, "chunks") else list(data.to_delayed())
    if len(parts) > 1 and about.get("sequence") is None:
        raise DataError(
            "a sequence cannot span partitions: name the column of ids with sequence= or, if each partition is a "
            "sequence, pass list(data.to_delayed())"
        )
    return parts


def _run(function: Callable[[Any], Any], number: int, part: Any) -> Any:
    try:
        return function(part)
    except DataError as error:
        error.args = (f"partition {number}: {error}",)
        raise


def _read(n_columns: int | None, about: About, part: Any) -> Data:
    return Data(part, None, n_columns, about)


def _ids_in(column: Any, part: Any) -> list[str]:
    return list(map(symbol_for, part[column].unique())) if column in getattr(part, "columns", ()) else []


def _given(part: Any) -> Any:
    return part


class Partitions:
    """Futures, one for each partition. Dask remakes any that a worker loses."""

    def __init__(self, client: Any, futures: list[Any]) -> None:
        self.client, self.futures = client, futures

    @classmethod
    def of(cls, data: Any, client: Any, n_columns: int | None, about: About) -> "Partitions":
        """Each future is a `Data`."""
        if any(not isinstance(value, str | int | None) for value in about.values()):
            raise TypeError("sequence, labels and weights must each name a column of the partitions")
        parts = _parts_of(data, about)
        client = client or _client_for(parts)
        computed = iter(client.compute([part for part in parts if dask.is_dask_collection(part)]))
        raw = cls(client, [])
        for part in parts:
            if dask.is_dask_collection(part):
                part = next(computed)
            elif not isinstance(part, distributed.Future):
                part = client.submit(functools.partial(_given, part), pure=False)
            raw.futures.append(part)
        if about.get("sequence") is not None:
            raw._refuse_split_sequences(about["sequence"])
        return raw.map(_read, n_columns, about)

    def _refuse_split_sequences(self, column: Any) -> None:
        homes: dict[str, int] = {}
        for number, ids in enumerate(self.map(_ids_in, column).gather()):
            for name in ids:
                if homes.setdefault(name, number) != number:
                    raise DataError(
                        f'sequence "{name}" is in partitions {homes[name]} and {number} (bring each sequence into '
                        f"one, as with shuffle({column!r}) and then a sort of each partition by time)"
                    )

    def map(self, function: Callable[..., Any], *arguments: Any, only: Sequence[int] | None = None) -> "Partitions":
        """Calls function(*arguments, partition) where each partition is."""
        numbers = list(range(len(self.futures)) if only is None else only)
        task = functools.partial(_run, functools.partial(function, *arguments))
        futures = [self.futures[number] for number in numbers]
        return Partitions(self.client, self.client.map(task, numbers, futures, pure=False))

    def gather(self) -> list[Any]:
        return list(self.client.gather(self.futures))
