"""The record of a fit's progress."""

import math
import sys
from collections import deque


class ConvergenceMonitor:
    """Keeps the log-likelihood of each iteration. Plain EM steps stop on `converged`, which a subclass can change.

    Attributes
    ----------
    history : The log-likelihoods, oldest first.
    iter : How many iterations there were.
    """

    def __init__(self, tol: float, n_iter: int, verbose: bool) -> None:
        self.tol, self.n_iter, self.verbose = tol, n_iter, verbose
        self.history: deque[float] = deque()
        self._reset()

    def _reset(self) -> None:
        self.history.clear()
        self.iter = 0
        self._verdict: bool | None = None  # the library's, whose test is stricter

    def __repr__(self) -> str:
        limits = f"tol={self.tol}, n_iter={self.n_iter}"
        return f"{type(self).__name__}({limits}, iter={self.iter}, history={list(self.history)})"

    @property
    def _gain(self) -> float:
        return self.history[-1] - self.history[-2] if len(self.history) >= 2 else math.nan

    def report(self, log_prob: float) -> None:
        """Records an iteration, and prints it to standard error if verbose."""
        self.history.append(log_prob)
        self.iter += 1
        if self.verbose:
            print(f"iteration {self.iter}: log-likelihood {log_prob:.8f}, gain {self._gain:+.3g}", file=sys.stderr)

    @property
    def converged(self) -> bool:
        """Whether the log-likelihood has settled to within `tol`. Reaching `n_iter` is not convergence."""
        return abs(self._gain) < self.tol if self._verdict is None else self._verdict
