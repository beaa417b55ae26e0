"""Coefficients for a batch of splits, and the splits for which they are in doubt."""

import numpy as np

from cvreport.arrays import Floats, Mask
from cvreport.fitting.shortcuts.design import Batch

_CONVERGED = 1e-8
_MOST_STEPS = 40
_LARGEST_STEP = 3.0


def least_squares(batch: Batch, targets: Floats, strength: float) -> tuple[Floats, Mask]:
    penalties, unsafe = batch.penalties(strength)
    moments = batch.imputed(batch.products(batch.design.matrix, targets)[0])
    return batch.shared(np.linalg.solve(batch.plain_gram[0] + penalties, moments)), unsafe


def logistic(batch: Batch, y: Floats, strength: float) -> tuple[Floats, Mask]:
    """Solve one split from scratch, and start all the others from its answer."""
    middle = Batch(batch.design, batch.splits.take([len(batch.splits) // 2]))
    zeros = np.zeros((1, batch.design.width, 1))
    anchor, lost = _newton(middle, y, strength, zeros, np.zeros(len(y)))
    anchor = zeros if lost[0] else anchor
    logits = batch.design.matrix @ middle.shared(anchor)[0, :, 0]
    coefficients, unsafe = _newton(batch, y, strength, anchor, logits)
    return batch.shared(coefficients), unsafe


def _newton(
    batch: Batch, y: Floats, strength: float, start: Floats, start_logits: Floats
) -> tuple[Floats, Mask]:
    """Newton's method that keeps each split's Hessian for as long as the steps shrink fast."""
    matrix, splits = batch.design.matrix, batch.splits
    penalties, unsafe = batch.penalties(strength)
    curvature = (1 - np.tanh(start_logits / 2) ** 2) / 4
    hessians = batch.gram(batch.products(matrix * curvature[:, None], matrix)[0]) + penalties
    inverses = _inverse(hessians)
    span = (
        slice(None) if splits.windows is None else slice(splits.windows.min(), splits.windows.max())
    )
    matrix, signs, trains = matrix[span], 2 * y[span] - 1, batch.times[:, span]
    coefficients = start.repeat(len(splits), axis=0)
    active, last = np.flatnonzero(~unsafe), np.full(len(splits), np.inf)
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        # tanh(logit / 2) is 2p - 1, and much faster than the logistic function.
        errors = (batch.shared(coefficients[active], active)[:, :, 0] / 2) @ matrix.T
        np.tanh(errors, out=errors)
        errors -= signs
        slopes = batch.imputed(((errors * trains[active]) @ matrix)[:, :, None] / 2, active)
        slopes += np.einsum("sii->si", penalties)[active, :, None] * coefficients[active]
        steps = inverses[active] @ slopes
        for at in np.flatnonzero(np.abs(steps).max((1, 2)) > last[active] / 5):
            split = active[at : at + 1]
            weights = trains[split[0]] * (1 - (errors[at] + signs) ** 2) / 4
            sums = (matrix.T * weights) @ matrix
            inverses[split] = _inverse(batch.gram(sums[None], split) + penalties[split])
            steps[at] = inverses[split[0]] @ slopes[at]
        last[active] = np.abs(steps).max((1, 2))
        coefficients[active] -= steps / np.maximum(1, last[active] / _LARGEST_STEP)[:, None, None]
        active = active[~(last[active] < _CONVERGED)]
    unsafe[active] = True
    coefficients[unsafe] = 0
    return coefficients, unsafe


def _inverse(hessians: Floats) -> Floats:
    # The nudge keeps separated classes from raising. It changes the steps, not where they end.
    return np.linalg.inv(hessians + 1e-12 * np.eye(hessians.shape[1]))
