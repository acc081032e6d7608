"""Superpixel graphs of digits, whose outliers and OOD graphs carry colour noise."""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from bench.datasets import DataFolder
from bench.datasets.images import digit_superpixels, mnist_superpixels
from bench.datasets.superpixels import COLOUR_COLUMNS, Superpixels, painted
from bench.scenarios import shifted
from bench.scenarios.assembly import Shift, Sizes, assemble, deal, stream
from bench.scenarios.selections import by_class
from bench.scenarios.split import Split
from graphde.data.graphs import Graphs
from graphde.estimators.registry import scenario

_THUMBNAILS = 48


@scenario("mnist-75sp")
def mnist(
    ratio: float,
    seed: int,
    *,
    data: DataFolder,
    train: int = 3000,
    validation: int = 1000,
    test: int = 2000,
    outlier_noise: float = 0.3,
    ood_noise: float = 0.6,
) -> Split:
    """MNIST superpixels; outliers and OOD graphs have colour noise, drawn afresh for each graph."""
    sizes, shifts = Sizes(train, validation, test), (colour_noise(outlier_noise), colour_noise(ood_noise))
    return _noisy_split(mnist_superpixels(data), *shifts, sizes, ratio, seed)


@scenario("mnist-75sp-released")
def mnist_released(
    ratio: float,
    seed: int,
    *,
    data: DataFolder,
    train: int = 3000,
    validation: int = 1000,
    test: int = 2000,
    outlier_noise: float = 0.3,
    ood_noise: float = 0.6,
) -> Split:
    """MNIST superpixels with one noise matrix for all graphs, as in GraphDE's released code."""
    matrix = stream(seed, "shared noise").standard_normal((75, COLOUR_COLUMNS))
    shifts = colour_noise(outlier_noise, matrix), colour_noise(ood_noise, matrix)
    return _noisy_split(mnist_superpixels(data), *shifts, Sizes(train, validation, test), ratio, seed)


@scenario("digits")
def digits(
    ratio: float,
    seed: int,
    *,
    train: int = 600,
    validation: int = 200,
    test: int = 300,
    outlier_noise: float = 0.3,
    ood_noise: float = 0.6,
) -> Split:
    """A small mnist-75sp on scikit-learn's digits, which needs no download."""
    sizes, shifts = Sizes(train, validation, test), (colour_noise(outlier_noise), colour_noise(ood_noise))
    return _noisy_split(digit_superpixels(), *shifts, sizes, ratio, seed)


@scenario("digits-unseen")
def digits_unseen(
    ratio: float, seed: int, *, train: int = 600, validation: int = 150, test: int = 300
) -> Split:
    """A small mnist-digits, which needs no download: 0 to 5 are ID, 6 and 7 outliers, and 8 and 9 OOD."""
    return shifted.split(
        digit_superpixels().graphs,
        ratio,
        seed,
        outliers=by_class([6, 7]),
        ood=by_class([8, 9]),
        train=train,
        validation=validation,
        test=test,
    )


def colour_noise(scale: float, matrix: np.ndarray | None = None) -> Shift:
    """Add ``scale`` times Gaussian noise to the colours. With ``matrix``, node i always gets its row i."""
    if isinstance(scale, bool) or not isinstance(scale, Real) or not 0 <= scale < math.inf:
        raise ValueError(f"the noise must be a number of at least 0, not {scale!r}")

    def shift(graphs: Graphs, rng: np.random.Generator) -> Graphs:
        x = graphs.x.copy()
        if matrix is None:
            noise = rng.standard_normal((len(x), COLOUR_COLUMNS))
        else:
            noise = matrix[np.arange(len(x)) - graphs.node_ptr[graphs.graph_of_node]]
        x[:, :COLOUR_COLUMNS] += scale * noise
        return graphs.replace(x=x)

    return shift


def _noisy_split(
    images: Superpixels, outliers: Shift, ood: Shift, sizes: Sizes, ratio: float, seed: int
) -> Split:
    split = assemble(images.graphs, outliers=outliers, ood=ood, sizes=sizes, ratio=ratio, seed=seed)
    dealt, count = deal(len(images.graphs), sizes, seed), min(_THUMBNAILS, sizes.test)
    thumbnails = {
        part: painted(getattr(split, part)[:count], images.segments[positions[:count]])
        for part, positions in (("test_id", dealt.test), ("test_ood", dealt.spare))
    }
    return replace(split, thumbnails=thumbnails)
