"""Copies of one structure whose labels disagree."""

from __future__ import annotations

import numpy as np

from bench.datasets.identity import content_hashes
from graphde.data.graphs import Graphs


def structure_numbers(graphs: Graphs) -> np.ndarray:
    """Equal for molecules with one canonical SMILES, and for other graphs with one Weisfeiler-Lehman hash."""
    if graphs.smiles is None:
        return content_hashes(graphs.replace(y=None))
    from rdkit.Chem import MolToSmiles

    from graphde.data.molecules import parse_smiles

    numbers: dict[str, int] = {}
    canonical = (MolToSmiles(parse_smiles(smiles)) for smiles in graphs.smiles)
    return np.array([numbers.setdefault(smiles, len(numbers)) for smiles in canonical])


def conflicts(structures: np.ndarray, values: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the share of its structure's rows whose value is further from its own than ``tolerance``,
    and the position of the furthest."""
    shares, rivals = np.zeros(len(values)), np.arange(len(values))
    order = np.lexsort([values, structures])
    for rows in np.split(order, np.unique(structures[order], return_index=True)[1][1:]):
        if len(rows) > 1:
            own = values[rows]
            agreeing = own.searchsorted(own + tolerance, "right") - own.searchsorted(own - tolerance)
            shares[rows] = 1 - agreeing / len(rows)
            rivals[rows] = np.where(own - own[0] > own[-1] - own, rows[0], rows[-1])
    return shares, rivals
