"""Sums of terms with coefficients that cannot be negative, fitted by relative error."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

Array: TypeAlias = NDArray[np.float64]
Terms = dict[str, Array]
DRAWS = 400


@dataclass(frozen=True)
class Fit:
    names: list[str]
    coefficients: Array  # row 0 is the best fit, and the others are refits to resampled data
    scatter: Array  # for each row, how far a true value lies from the model, relative to it

    def parts(self, terms: Terms) -> Terms:
        """Each term's contribution, by row and point."""
        return {name: self.coefficients[:, [i]] * terms[name] for i, name in enumerate(self.names)}

    def evaluate(self, terms: Terms) -> Array:
        return np.asarray(sum(self.parts(terms).values()))


def separable(terms: Terms, values: Array) -> list[str]:
    """The terms, most important first, that these points can tell apart. One point is kept to judge the
    fit."""
    names: list[str] = []
    for name, column in terms.items():
        if len(names) >= max(len(values) - 1, min(len(values), 2)) or not column.any():
            continue
        matrix = np.column_stack([terms[other] / values for other in [*names, name]])
        if np.linalg.matrix_rank(matrix / np.linalg.norm(matrix, axis=0), tol=1e-6) > len(names):
            names.append(name)
    return names


def solve(matrix: Array, values: Array) -> Array:
    weighted = matrix / values[:, None]
    scale = np.linalg.norm(weighted, axis=0)
    return np.asarray(nnls(weighted / scale, np.ones(len(values)), maxiter=1000)[0] / scale)


def fit(terms: Terms, values: Array, noise: float = math.nan, draws: int = 0) -> Fit:
    """`noise` is the relative standard error of the values, where repeats have shown it."""
    names = separable(terms, values)
    matrix = np.column_stack([terms[name] for name in names])
    best = solve(matrix, values)
    fitted = matrix @ best
    freedom = len(values) - int(np.count_nonzero(best))
    misfit = math.sqrt(np.sum(np.log(values / fitted) ** 2) / freedom) if freedom else math.nan
    sigma = float(np.fmax(misfit, noise))
    if math.isnan(sigma):
        return Fit(names, np.vstack([best, np.full((draws, len(names)), np.nan)]), np.zeros(draws + 1))
    # A parametric bootstrap. The scatter is itself uncertain, which gives the draws Student's tails.
    random = np.random.default_rng(len(values))
    freedom = max(freedom, 2)
    scatter = np.minimum(sigma * np.sqrt(freedom / random.chisquare(freedom, draws)), 2)
    refits = [solve(matrix, fitted * np.exp(s * random.standard_normal(len(values)))) for s in scatter]
    return Fit(names, np.vstack([best, *refits]), np.concatenate([[0], scatter]))
