"""Fit tiktoken's counts to a provider's, on the growth that the session itself reported."""

import numpy as np

from inspector.model.providers import is_claude, is_claude_from
from inspector.model.session import Calibration
from inspector.tokens.timing import Floats

# The fit starts from these figures, and keeps them when a file reports no usage. Claude's tokenizers are not public;
# the one that came with Opus 4.7 makes about a third more tokens than the one before.
_OLDER_CLAUDE, _NEWER_CLAUDE = Calibration(1.2, 5.0, 30.0, 0.25), Calibration(1.55, 5.0, 30.0, 0.25)
# These give how far each field of `Calibration` is expected to lie from its starting point, and its bounds.
_SPREAD = np.array([0.2, 10.0, 25.0, 0.1])
_LOWEST = np.array([0.6, 0.0, 0.0, 0.0])
_HIGHEST = np.array([2.5, 60.0, 200.0, 1.0])
_ROUNDS = 12


def starting_point(model: str) -> Calibration:
    if is_claude_from(model, 4, 7):
        return _NEWER_CLAUDE
    return _OLDER_CLAUDE if is_claude(model) else Calibration()


def fit(features: Floats, growth: Floats, start: Calibration) -> Calibration:
    """Return the `Calibration` that best predicts each step's reported `growth` from its `features`.

    A step is the growth between two reported calls. `features` has an entry for each step and a column for each field
    of `Calibration`. Some steps hold text that the file lacks, so this is a robust regression: steps that the others
    cannot explain lose their weight. The result is drawn towards `start`, which dominates when there are few steps.
    """
    if not len(growth):
        return start
    prior = np.array(start)
    figures, pull, pull_to_prior = prior, np.diag(_SPREAD**-2), prior * _SPREAD**-2
    for _ in range(_ROUNDS):
        expected = features @ figures
        noise = 15 + 0.05 * expected
        weights = 1 / (noise**2 + ((growth - expected) / 2) ** 2)
        weighted = features.T * weights
        best = np.linalg.solve(weighted @ features + pull, weighted @ growth + pull_to_prior)
        figures = np.minimum(np.maximum(best, _LOWEST), _HIGHEST)
    return Calibration(*(round(float(figure), 4) for figure in figures))
