"""Linear-Gaussian models and data for tests."""

import numpy as np

WALK = {"transition_matrix": 1, "transition_covariance": 1, "observation_matrix": 1, "observation_covariance": 1}


def spread(rng, n, rank=None, steps=()):
    root = rng.normal(size=(*steps, n, (n + 1) if rank is None else rank))
    return root @ root.swapaxes(-1, -2)


def random_numbers(rng, n, m, steps=()):
    transition = rng.normal(size=(*steps, n, n))
    return {
        "start_mean": rng.normal(size=n),
        "start_covariance": spread(rng, n),
        "transition_matrix": transition * rng.uniform(0.3, 1) / abs(np.linalg.eigvals(transition)).max(),
        "transition_offset": rng.normal(size=(*steps, n)),
        "transition_covariance": spread(rng, n, rng.integers(1, n + 2), steps),
        "observation_matrix": rng.normal(size=(*steps, m, n)),
        "observation_offset": rng.normal(size=(*steps, m)),
        "observation_covariance": spread(rng, m, None, steps),
    }


def with_gaps(rng, values, share=0.2):
    return np.where(rng.random(values.shape) < share, np.nan, values)
