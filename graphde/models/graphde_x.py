"""GraphDE-x, this project's own method: GraphDE's mixture, over evidence that its model leaves out."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np

from graphde.common.parameters import Flag, OneOf, check_choice
from graphde.data.graphs import Graphs
from graphde.estimators.contract import Detector
from graphde.estimators.registry import About, method
from graphde.estimators.training_parameters import OF_THE_NETWORK, TrainingParameters
from graphde.features.duplicates import duplicates, wl_hashes
from graphde.models.evidence.features import DESCRIPTIONS
from graphde.models.evidence.fitting import SHIFT, MixtureFit, fit_evidence
from graphde.models.evidence.label_model import LabelModel
from graphde.models.evidence.learning import true_classes
from graphde.models.evidence.model import DOUBT, ESTIMATES, KINDS, SPREAD, WEIGHTS, Scores
from graphde.models.evidence.neighbours import IS_KNOWN
from graphde.models.evidence.shift import batch_shift
from graphde.models.evidence.tails import Tail
from graphde.models.evidence.words import IN_WORDS
from graphde.models.gaussian_process import ProcessParameters
from graphde.nn.runtime import blas_threads_apart, one_blas_thread

BATCH_BLOCK = 2000  # the most graphs of a batch, and the most references, in one regression


@method("graphde-x", revision=4, label="GraphDE-x (ours)")
class GraphDEX(TrainingParameters, ProcessParameters, Detector):
    """A mixture of in-distribution graphs and several kinds of outlier, on one kernel that the labels choose.

    It also has the `ProcessParameters`.

    Parameters:
        use_labels: False ignores the targets, as does fitting on graphs with none or only one.
        without: Kinds of evidence and sets of features to leave out.
        trim: Keep training graphs that seem foreign out of the references.
        predictor: ``kernel`` for the Gaussian process, or ``network``, which alone reads the
            `TrainingParameters`.
        labels: ``given`` believes every label, as ``gp`` and ``erm`` do. Else the kernel undoes one-way flips
            and distrusts numbers that seem wrong. A network trains on ``corrected_labels_``, or with
            ``weighted`` on the given class times q.

    Attributes:
        inlier_probability_: q for each graph given to ``fit``, in order.
        outlier_ratio_: The estimated share of outliers among them.
        outlier_shares_: That share, by the evidence that marks them.
        flip_matrix_: For one target with classes: how often each true class (row) has each label (column).
        corrected_labels_: For such a target, graphs by classes: the belief that the graph is of that class,
            given its label. A row adds up to less than 1 as far as the graph seems foreign.
        kernel_weights_: The weight that each set of features has in the kernel.
        evidence_weights_: For each kind of evidence, what one unit of its z adds to the OOD score.
        classifier_: The trained network, if ``predictor`` asks for one.
        out_of_fold_: What ``predict_proba``, or ``predict`` for numbers, gives each of those graphs from the
            others, without its copies and stereoisomers. A network has none.
        out_of_fold_spread_: The same for ``spread``.
        out_of_fold_ood_score_: The same for ``ood_score``.
    """

    use_labels: Flag = True
    without: Sequence[str] = ()
    trim: Flag = True
    labels: Annotated[str, OneOf(("corrected", "weighted", "given"))] = "corrected"
    predictor: Annotated[str, OneOf(("kernel", "network"))] = "kernel"
    about = About("GraphDE", "This benchmark's own method")
    evidence_in_words: ClassVar[dict[str, str]] = IN_WORDS  # for the page of `graphde score`
    inlier_probability_: ClassVar[np.ndarray]
    target_kinds: ClassVar[tuple[str, ...]] = ProcessParameters.target_kinds
    reads: ClassVar[tuple[str, ...]] = ("clean", "batch")
    plain_learner: ClassVar[str] = ProcessParameters.plain_learner
    search_space: ClassVar[dict[str, list]] = {
        "bandwidth": [0.5, 1.0, 2.0],
        "clean_weight": [1.0, 3.0, 6.0],
        "trim": [False, True],
    }

    def explain(self, graphs: Any) -> dict[str, np.ndarray]:
        """A z-score for each kind of evidence and graph: about standard normal in distribution."""
        accepted = self._accept(graphs)
        with one_blas_thread():
            return self.evidence_.z_scores(accepted)

    def strongest_evidence(self, z: dict[str, np.ndarray]) -> np.ndarray:
        """For what `explain` returned, the kind of evidence that adds most to each graph's OOD score."""
        return np.array([*z])[self.evidence_.terms(z, self.evidence_weights_).argmax(axis=0)]

    def spread(self, graphs: Any) -> np.ndarray:
        """The typical size of each prediction's error, in the units of ``y``, with a column for each task."""
        return self._spread(self._read(self._accept(graphs)))

    def batch_ood_score(self, graphs: Any) -> np.ndarray:
        """As ``ood_score``, but it also learns how the graphs of this call differ from the references."""
        batch = self._accept(graphs)
        # No reference has a copy among the others, so a regression would tell any copy from them.
        _, first, of_row = np.unique(duplicates(batch), return_index=True, return_inverse=True)
        with one_blas_thread():
            is_new = ~self.evidence_.read(batch := batch[first])[IS_KNOWN]
        scores = np.zeros(len(batch))
        if is_new.any():
            scores[is_new] = self._learned_shift(batch if is_new.all() else batch[is_new])
        return np.where(is_new, scores, scores.min() - 1)[of_row]

    def _learned_shift(self, batch: Graphs) -> np.ndarray:
        evidence, pool, rng = self.evidence_, self.evidence_.pool, np.random.default_rng(self.seed)
        chosen = np.sort(rng.permutation(len(self.reference_scores_))[:BATCH_BLOCK])
        references = pool.sample(np.flatnonzero(evidence.references)[chosen])
        tail = Tail.fit(self.reference_scores_)
        scores, of_references = tail(self._ood_score(batch)), tail(self.reference_scores_[chosen])
        # By content, so that the order of the call changes nothing and each block is a fair sample.
        order = np.argsort(wl_hashes(batch), kind="stable")
        with blas_threads_apart():
            for block in np.array_split(order, -(-len(batch) // BATCH_BLOCK)):
                novelty = np.r_[of_references, scores[block]]
                scores[block] = batch_shift(
                    references, evidence.feature_map.transform(batch[block]), novelty, rng
                )
        return scores

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        target = None
        if self.use_labels and graphs.y is not None and (graphs.y != graphs.y[0]).any():
            self._learn_target(graphs)
            target = self.target_
        descriptions, kinds = (
            [name for name in names if name not in self.without] for names in (DESCRIPTIONS, (*KINDS, SHIFT))
        )
        settings = self._label_settings(debias=self.labels != "given")
        with blas_threads_apart():
            structures = self._structures(graphs, validation, target, descriptions)
            self.evidence_, mixture = fit_evidence(structures, kinds, settings, trim=self.trim)
        self.inlier_probability_ = mixture.inlier  # type: ignore[misc]
        self.outlier_shares_, self.outlier_ratio_ = mixture.shares, sum(mixture.shares.values())
        self.kernel_weights_ = dict(zip(descriptions, self.evidence_.kernel_weights.tolist(), strict=True))
        self.evidence_weights_ = {
            kind: WEIGHTS[kind]["slope"] * (mixture.skill if kind == DOUBT else 1)
            for kind in self.evidence_.scales
        }
        self.out_of_fold_ood_score_ = self._combined(self.evidence_.scaled(mixture.left_out))
        self.reference_scores_ = self._combined(self.evidence_.scaled(mixture.of_references))
        soft = self._correct_labels(graphs, mixture) if target and target.kinds == ("classes",) else None
        if target and self._trains_a_network():
            from graphde.estimators.soft_targets import fit_network

            self.classifier_ = fit_network(self, graphs, validation, soft)
        elif target:
            self.out_of_fold_ = target.outputs_of(self._label_model().decoded(mixture.left_out[ESTIMATES]))
            self.out_of_fold_spread_ = self._spread(mixture.left_out)

    def _correct_labels(self, graphs: Graphs, mixture: MixtureFit) -> np.ndarray:
        """Returns what a network trains on."""
        given, [noise] = np.eye(len(self.classes_))[self.target_.encode(graphs.y)], mixture.noises
        believed = true_classes(given, noise.calibration(mixture.left_out[ESTIMATES]), noise.flips)
        self.flip_matrix_ = noise.flips
        self.corrected_labels_ = (mixture.inlier + mixture.mislabelled)[:, None] * believed
        weighted = mixture.inlier[:, None] * given
        return {"given": given, "weighted": weighted, "corrected": self.corrected_labels_}[self.labels]

    def _ood_score(self, graphs: Graphs) -> np.ndarray:
        with one_blas_thread():
            return self._combined(self.evidence_.z_scores(graphs))

    def _combined(self, z: dict[str, np.ndarray]) -> np.ndarray:
        return self.evidence_.combined(z, self.evidence_weights_)

    def _estimates(self, graphs: Graphs) -> np.ndarray:
        if self._trains_a_network():
            return self.classifier_._estimates(graphs)
        return self._label_model().decoded(self._read(graphs)[ESTIMATES])

    def _spread(self, scores: Scores) -> np.ndarray:
        spread = scores[SPREAD] * self.target_.units(scores[ESTIMATES])
        return spread if self.target_.several else spread[:, 0]

    def _read(self, graphs: Graphs) -> Scores:
        self._label_model()
        with one_blas_thread():
            return self.evidence_.read(graphs)

    def _label_model(self) -> LabelModel:
        self._target()  # says so if it can only detect
        assert self.evidence_.label_model is not None
        return self.evidence_.label_model

    def _trains_a_network(self) -> bool:
        return self.predictor == "network"

    def _lacks(self) -> tuple[str, ...]:
        fitted_without = hasattr(self, "evidence_") and not {"classes_", "target_"} & vars(self).keys()
        return ("classify", "regress") if not self.use_labels or fitted_without else super()._lacks()

    def _check_parameters(self) -> None:
        super()._check_parameters()
        unread = [name for name in sorted(OF_THE_NETWORK) if getattr(self, name) != getattr(type(self), name)]
        if unread and not self._trains_a_network():
            warnings.warn(f"only predictor='network' reads {', '.join(unread)}", stacklevel=4)
        if not isinstance(self.without, list | tuple):
            raise ValueError(f"without must be a list of kinds of evidence, not {self.without!r}")
        for name in self.without:
            check_choice("each of without", name, (*KINDS, SHIFT, *DESCRIPTIONS))
        if {*self.without, DOUBT} >= set(KINDS):
            raise ValueError(f"without must leave some evidence other than {DOUBT} and {SHIFT}")
        if set(self.without) >= set(DESCRIPTIONS):
            raise ValueError("without must leave some set of features")


@method("graphde-x-network", label="GraphDE-x on a network (ours)")
class GraphDEXNetwork(GraphDEX):
    """The common network, trained on the labels as GraphDE-x corrects them.

    It enters task ``debiasing``, where all methods train one network. Its OOD scores and its audit would be
    those of ``graphde-x``, so it has none.
    """

    predictor: Annotated[str, OneOf(("network",))] = "network"
    use_labels: ClassVar[bool] = True  # type: ignore[misc]
    about = GraphDEX.about
    target_kinds = GraphDEX.target_kinds
    plain_learner = TrainingParameters.plain_learner
    search_space = TrainingParameters.search_space

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        self._accepted_target(graphs)  # it cannot fall back on detection
        super()._fit(graphs, validation)

    def _lacks(self) -> tuple[str, ...]:
        return (*super()._lacks(), "detect", "detect-batch", "audit")
