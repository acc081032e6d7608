"""The evidence of models saved by revision 1 of GraphDE-x, which still give their old scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphde.common.storable import storable
from graphde.data.graphs import Graphs
from graphde.models.evidence.calibration import LabelCalibration
from graphde.models.evidence.descriptions import Described, Describer
from graphde.models.evidence.model import DOUBT
from graphde.models.evidence.references import References, nearness
from graphde.models.evidence.tails import Tail

MOST_STATISTICS = 2048


@storable("ridge")
@dataclass(frozen=True, eq=False)
class Ridge:
    centre: np.ndarray
    weights: np.ndarray


@storable("label-model")
@dataclass(frozen=True, eq=False)
class RidgeLabelModel:
    """Regressions from subtree shares, node features and statistics to centred one-hot classes."""

    subtrees: References
    subtree_weights: np.ndarray
    ridges: list[Ridge]

    def estimates(self, described: Described) -> np.ndarray:
        """Graphs by classes by regressions."""
        by_subtrees = self.subtrees.products(described["subtree_shares"]) @ self.subtree_weights
        means = np.asarray(described["node_features"]) / np.asarray(described["size"])
        statistics = np.asarray(described["statistics"])[:, :MOST_STATISTICS].clip(-4, 4)
        pairs = zip(self.ridges, (means, statistics), strict=True)
        return np.stack([by_subtrees, *((rows - fit.centre) @ fit.weights for fit, rows in pairs)], axis=2)


@storable("evidence")
@dataclass(frozen=True, eq=False)
class FirstEvidence:
    describer: Describer
    references: dict[str, References]
    label_model: RidgeLabelModel | None
    calibration: LabelCalibration | None
    tails: dict[str, Tail]

    def z_scores(self, graphs: Graphs) -> dict[str, np.ndarray]:
        parts = []
        for described in self.describer.in_chunks(graphs):
            part = {
                kind: nearness(known.squared_distances(described[kind]))
                for kind, known in self.references.items()
            }
            if self.label_model and self.calibration and DOUBT in self.tails:
                part[DOUBT] = self.calibration.doubt(self.label_model.estimates(described))
            parts.append(part)
        return {kind: tail(np.concatenate([p[kind] for p in parts])) for kind, tail in self.tails.items()}
