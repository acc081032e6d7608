"""GraphDE-x's Gaussian process and nothing else: the plain learner from which its gains are measured."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np

from graphde.common.parameters import Flag, Range
from graphde.data.graphs import Graphs
from graphde.data.targets import Target
from graphde.estimators.metric_parameters import MetricParameters
from graphde.estimators.predictor import Predictor
from graphde.estimators.registry import About, method
from graphde.models.evidence.features import DESCRIPTIONS
from graphde.models.evidence.learning import LabelSettings, learn_labels
from graphde.models.evidence.structures import KernelSettings, Structures
from graphde.nn.runtime import blas_threads_apart, one_blas_thread


class ProcessParameters(MetricParameters, Predictor):
    """A Gaussian process on a learned sum of graph kernels. It also has the `MetricParameters`.

    Parameters:
        max_references: The most distinct graphs that it remembers. It learns from the others through these.
        bandwidth: Multiplies the squared distance over which each kernel falls.
        adapt: Let the labels choose the weights of the kernels. Else they are equal.
        clean_weight: A validation graph's label counts as so many training labels.
    """

    max_references: Annotated[int, Range(40, 20_001)] = 4000
    bandwidth: Annotated[float, Range(0.01, 100)] = 1.0
    adapt: Flag = True
    clean_weight: Annotated[float, Range(0.01, 100)] = 3.0
    target_kinds: ClassVar[tuple[str, ...]] = ("classes", "numbers", "tasks")
    plain_learner: ClassVar[str] = "gp"

    def _structures(
        self, graphs: Graphs, validation: Graphs | None, target: Target | None, descriptions: Sequence[str]
    ) -> Structures:
        sampling = np.random.default_rng(self.seed).spawn(5)[4]  # the first four are a network's
        settings = KernelSettings(descriptions, self.max_references, self.bandwidth)
        return Structures(graphs, validation, target, settings, sampling)

    def _label_settings(self, *, debias: bool) -> LabelSettings:
        return LabelSettings(self.clean_weight, debias, self.adapt, self._balances_classes(in_each_task=True))

    def _needs_edge_data(self) -> bool:
        return True


@method("gp", label="Gaussian process")
class GaussianProcess(ProcessParameters):
    """A Gaussian process on GraphDE-x's kernel, which believes every label.

    Attributes:
        out_of_fold_: What ``predict_proba``, or ``predict`` for numbers, gives each training graph from the
            others, without its copies and stereoisomers.
        inlier_probability_: How well that agrees with its ``y``.
    """

    about = About("Control", "Rasmussen and Williams, Gaussian Processes for Machine Learning, 2006")
    inlier_probability_: ClassVar[np.ndarray]
    target_kinds = ProcessParameters.target_kinds
    reads: ClassVar[tuple[str, ...]] = ("clean",)
    search_space: ClassVar[dict[str, list]] = {"bandwidth": [0.5, 1.0, 2.0], "clean_weight": [1.0, 3.0, 6.0]}

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        encoded = self._learn_target(graphs)
        with blas_threads_apart():
            structures = self._structures(graphs, validation, self.target_, DESCRIPTIONS)
            assert structures.labels
            fit = learn_labels(structures, structures.labels, self._label_settings(debias=False))
        self.feature_map_, self.pool_, self.label_model_ = structures.feature_map, structures.pool, fit.model
        estimates = fit.model.decoded(fit.estimates[structures.of_train])
        self.out_of_fold_ = self.target_.outputs_of(estimates)
        self.inlier_probability_ = self.target_.agreement(encoded, estimates)  # type: ignore[misc]

    def _estimates(self, graphs: Graphs) -> np.ndarray:
        model = self.label_model_
        with one_blas_thread():
            parts = [
                part
                for features in self.feature_map_.in_chunks(graphs)
                for part in self.pool_.compare(features, model.weights, model.estimates)
            ]
        return model.decoded(np.vstack(parts))


@method("gp-oracle", label="Gaussian process's oracle")
class GaussianProcessOracle(GaussianProcess):
    """The Gaussian process, fitted after the harness has removed the outliers."""

    about = About("Oracle")
    target_kinds = GaussianProcess.target_kinds
