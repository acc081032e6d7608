"""A GNN that classifies or regresses, on the shared backbones and training loop."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from graphde.common.errors import UnusedDataWarning
from graphde.common.sharing import sharing
from graphde.data.graphs import Graphs
from graphde.data.holding_out import hold_out
from graphde.estimators.backbones import BACKBONES, build_backbone
from graphde.estimators.predictor import Predictor
from graphde.estimators.training_parameters import TrainingParameters
from graphde.nn.backbone import Backbone, Gine
from graphde.nn.encodings import STRUCTURE_WIDTH, Encodings
from graphde.nn.fallback import uses_fused, with_stock_fallback
from graphde.nn.fused.batches import in_order
from graphde.nn.inputs import EdgeInputs, NodeInputs
from graphde.nn.network import Network
from graphde.nn.runtime import one_blas_thread, one_thread, resolve_device
from graphde.nn.training import Task, observing, train

if TYPE_CHECKING:  # scoring loads no torch
    from torch import Tensor

    from graphde.estimators.training import Objective, Training

CLEAN_HELD_OUT = 0.5


class Classifier(TrainingParameters, Predictor):
    """A GNN trained on a per-graph loss. Override ``loss`` or ``make_objective`` to make a debiasing method.

    It has the parameters of `TrainingParameters`. Regression fits standardised targets by squared error.

    Attributes:
        n_epochs_: The epochs that ran.
        best_epoch_: The one that was kept, from 0.
        validation_score_: Its score. In regression, the negative RMSE in standard deviations.
        inlier_probability_: For each graph given to ``fit``, the network's probability of its label.
        node_weight_: If an augmentation sets it, the network predicts from the node inputs times this,
            smoothed over the edges.
    """

    target_kinds: ClassVar[tuple[str, ...]] = ("classes", "numbers", "tasks")
    inlier_probability_: ClassVar[np.ndarray]
    node_weight_ = cast("float | None", None)
    edge_inputs_ = cast("EdgeInputs | None", None)
    encodings_ = cast("Encodings | None", None)

    def loss(self, logits: Tensor, y: Tensor, epoch: int) -> Tensor:
        """One loss for each graph of a batch. ``y`` holds positions in ``classes_``."""
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, y, reduction="none")

    def make_objective(self, training: Training) -> Objective:
        """Start the networks, and return the function from a batch's indices and the epoch to its losses."""
        network = training.new_network()

        def losses(indices: np.ndarray, epoch: int) -> Tensor:
            own, penalty = training.losses(network, indices, epoch)
            return own + penalty

        return losses

    def batch_losses(
        self, network: Network, batch: Graphs, loss: Callable[[Tensor], Tensor], rng: np.random.Generator
    ) -> tuple[Tensor, Tensor | float]:
        """Each graph's loss, and a penalty that no debiasing weighs. Override it to add an augmentation.

        ``loss`` takes the network's outputs for the batch, or those for several samples of it in a row.
        """
        return loss(network(batch, rng)), 0

    def predict(self, graphs: Any) -> np.ndarray:
        """Each graph's likeliest class, or its number. Several tasks have a column each."""
        outputs = self.logits(graphs)
        return self._target().predictions(outputs)

    def logits(self, graphs: Any) -> np.ndarray:
        """The network's outputs, one row a graph."""
        return self._outputs(self._encode(self._accept(graphs)))

    def embed(self, graphs: Any) -> np.ndarray:
        """The input of the network's last layer, one row a graph."""
        return self._outputs(self._encode(self._accept(graphs)), embed=True)

    def last_layer(self) -> tuple[np.ndarray, np.ndarray]:
        """The matrix and the bias with which ``logits = embed @ matrix + bias``."""
        network = self._networks()[0]
        named = network.backbone.layout.split(network.values.astype(np.float64))
        return named["output.weight"], named["output.bias"]

    @with_stock_fallback
    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        with one_thread(), sharing():
            task, rng = self._prepare(graphs, validation)
            self.n_epochs_, self.best_epoch_, self.validation_score_ = train(self, task, rng)
            self._finish(graphs, self._training)
        if kept := [network.values for network in self._training._kept]:
            self.weights_: np.ndarray = kept[0] if len(kept) == 1 else np.stack(kept)
        del self._training

    def _prepare(self, graphs: Graphs, validation: Graphs | None) -> tuple[Task, np.random.Generator]:
        """The task to train, and the generator that shuffles it."""
        from graphde.estimators.training import Training

        # Separate streams give all methods of one seed the same start and the same batches.
        holding, starting, shuffling, augmenting = np.random.default_rng(self.seed).spawn(4)
        targets = self._training_targets(graphs)
        trained, clean = np.arange(len(graphs)), None
        if validation is None:
            trained, held = hold_out(_strata(targets, len(graphs)), holding)
            graphs, validation = graphs[trained], graphs[held]
        elif self.train_on_clean and targets is not None:
            clean, validation = self._part_clean(validation, holding)
        self.inputs_ = NodeInputs.fit(graphs, self.scale_features)
        if targets is None:
            training = Training(graphs, trained, None, augmenting, self, None, graphs, starting)
        else:
            backbone, encoded = self._shape_backbone(graphs), self._encode(graphs)
            training = Training(
                graphs, trained, targets[trained], augmenting, self, backbone, encoded, starting
            )
        self._training = training
        size, losses = len(graphs), training._weighted(self.make_objective(training))
        if clean:
            size, losses = size + len(clean), training._with_clean(losses, clean)
        validate = self._validator(validation)
        return Task(
            size, training._parameters, losses, validate, training._state, training._decayed
        ), shuffling

    def _part_clean(self, validation: Graphs, rng: np.random.Generator) -> tuple[Graphs, Graphs]:
        """The clean graphs to train on, and those that choose the epoch."""
        targets = self.target_.encode(validation.y)
        trained, held = hold_out(_strata(targets, len(targets)), rng, CLEAN_HELD_OUT)
        return self._learnable(validation[trained]), validation[held]

    def _learnable(self, graphs: Graphs) -> Graphs:
        """A class that the training graphs lack has no output to train."""
        return graphs[np.flatnonzero(self.target_.known(self.target_.encode(graphs.y)).any(axis=1))]

    @with_stock_fallback
    def _train_further(self, graphs: Graphs, epochs: int, learning_rate: float) -> None:
        """Train the fitted network on other graphs, for a fixed number of epochs."""
        from graphde.estimators.training import Training

        if not (graphs := self._learnable(graphs)):
            return
        rng, targets = np.random.default_rng(self.seed), self.target_.encode(graphs.y)
        schedule = copy(self).set_params(max_epochs=epochs, select_from=epochs, learning_rate=learning_rate)
        rows, backbone = np.arange(len(graphs)), self._backbone()
        training = Training(graphs, rows, targets, rng, self, backbone, self._encode(graphs), rng)
        with one_thread(), observing(None):  # a learning curve shows the first training alone
            losses = training._weighted(self.make_objective(training))
            (weights,) = training._parameters
            weights.detach().copy_(weights.new_tensor(self.weights_))
            train(schedule, Task(len(graphs), [weights], losses, lambda: 0, decayed=training._decayed), rng)
        self.weights_ = training._kept[0].values

    def _training_targets(self, graphs: Graphs) -> Any:
        """The encoded ``y``, or None for a method that can do without."""
        targets, classes = self._learn_target(graphs), self.target_.classes
        if classes and self.metric == "rmse":
            raise ValueError("metric='rmse' needs numbers, but y holds classes: set task='regress'")
        if classes and self.metric == "roc_auc" and (most := max(map(len, classes))) != 2:
            raise ValueError(f"metric='roc_auc' needs two classes, but there are {most}")
        return targets

    def _shape_backbone(self, graphs: Graphs) -> Backbone:
        entry, inputs, edge_inputs, substructures = BACKBONES.get(self.backbone), self.inputs_.width, 0, 0
        if graphs.fields("edge") and entry.takes("edge_inputs"):
            self.edge_inputs_ = EdgeInputs.fit(graphs, self.scale_features)
            edge_inputs = self.edge_inputs_.width
        elif graphs.fields("edge"):
            unused = " or ".join(graphs.fields("edge"))
            message = f"backbone {self.backbone!r} does not read {unused}; 'gine' does"
            warnings.warn(message, UnusedDataWarning, stacklevel=5)
        if entry.definition is Gine:
            self.encodings_ = Encodings.fit(graphs, self.fingerprint, self.scale_features)
            inputs, substructures = inputs + STRUCTURE_WIDTH, len(self.encodings_.vocabulary)
        sizes = inputs, self.width, self.target_.outputs, self.depth, self.dropout, edge_inputs, substructures
        self.network_: list[Any] = [self.backbone, self.pool, *sizes]
        return self._backbone()

    def _backbone(self) -> Backbone:
        backbone = build_backbone(*self.network_)
        edges, encodings = self.edge_inputs_, self.encodings_
        given = (
            self.inputs_.width + (STRUCTURE_WIDTH if encodings else 0),
            edges.width if edges else 0,
            len(encodings.vocabulary) if encodings else 0,
            encodings is not None,
        )
        taken = backbone.inputs, backbone.edge_inputs, backbone.substructures, isinstance(backbone, Gine)
        if taken != given:  # the kernels do not check their bounds
            raise ValueError("the model's network does not fit its node inputs")
        return backbone

    def _encode(self, graphs: Graphs) -> Graphs:
        """The graphs as the backbone reads them."""
        self._target()  # a model without one has no backbone
        encoded = self.inputs_.encode(graphs)
        if self.edge_inputs_ is not None:
            encoded = encoded.replace(edge_attr=self.edge_inputs_.encode(graphs))
        if self.encodings_ is not None:
            encoded = encoded.replace(x=np.hstack([encoded.x, self.encodings_.columns(graphs)]))
        return encoded

    def _needs_edge_data(self) -> bool:
        return self.edge_inputs_ is not None

    def _graph_losses(
        self, outputs: Tensor, y: Tensor, epoch: int, weights: Any = None, *, plain: bool = False
    ) -> Tensor:
        """Each graph's loss, summed over the tasks that it has a value for. Each label may have a weight.

        ``plain`` takes cross entropy in place of the method's own loss.
        """
        target, loss = self.target_, partial(Classifier.loss, self) if plain else self._checked_loss
        if target.classes is None:
            return (self._regression_losses(outputs, y.nan_to_num()) * ~y.isnan()).sum(dim=1)
        if not target.several:
            losses = loss(outputs, y, epoch)
            return losses if weights is None else losses * weights
        weights = y >= 0 if weights is None else weights * (y >= 0)
        summed, widths = outputs.new_zeros(len(y)), np.array(list(map(len, target.classes)))
        for width in np.unique(widths).tolist():  # all tasks of one width take one call
            logits, labels = outputs[:, np.repeat(widths == width, widths)], y[:, widths == width]
            each = loss(logits.reshape(-1, width), labels.clamp(min=0).ravel(), epoch)
            summed = summed + (each.view_as(labels) * weights[:, widths == width]).sum(dim=1)
        return summed

    def _regression_losses(self, outputs: Tensor, y: Tensor) -> Tensor:
        return (outputs - y).square() / 2

    def _checked_loss(self, logits: Tensor, y: Tensor, epoch: int) -> Tensor:
        losses = self.loss(logits, y, epoch)
        if getattr(losses, "shape", None) != y.shape[:1]:
            raise ValueError("loss must return a tensor with one value a graph: use reduction='none'")
        return losses

    def _validator(self, validation: Graphs) -> Callable[[], float]:
        target, encoded = self.target_, self._encode(validation)
        truth = target.encode(validation.y)
        if target.classes is None:
            if np.isnan(truth).all():
                raise ValueError("the validation graphs have no known value")
            return lambda: -float(np.sqrt(np.nanmean((self._outputs(encoded) - truth) ** 2)))
        return lambda: target.score(self.metric, truth, target.estimates(self._outputs(encoded)))

    def _finish(self, graphs: Graphs, training: Training) -> None:
        """Called with the best weights in place, and with all graphs that ``fit`` was given."""
        # A subclass may have a belief of its own, as an attribute or a property.
        if "inlier_probability_" not in dir(self):
            target = self.target_
            encoded = training._encoded if graphs is training.graphs else self._encode(graphs)
            agreement = target.agreement(target.encode(graphs.y), target.estimates(self._outputs(encoded)))
            self.inlier_probability_ = agreement  # type: ignore[misc]

    def _forget(self) -> None:
        super()._forget()
        self.__dict__.pop("_training", None)

    def _is_fused(self) -> bool:
        return uses_fused(self.engine) and self.device == "cpu"

    def _network(self, backbone: Backbone, weights: Any) -> Network:
        if self._is_fused() and backbone.engine_module != "module":
            return Network(backbone, weights, True)
        import torch

        return Network(backbone, torch.as_tensor(weights, device=resolve_device(self.device)), False)

    def _networks(self) -> list[Network]:
        if "_training" in vars(self):
            return self._training._kept
        return [self._network(self._backbone(), row) for row in np.array(self.weights_, np.float32, ndmin=2)]

    def _estimates(self, graphs: Graphs) -> np.ndarray:
        return self._target().estimates(self._outputs(self._encode(graphs)))

    @with_stock_fallback
    def _outputs(self, encoded: Graphs, embed: bool = False) -> np.ndarray:
        with one_blas_thread():
            networks = self._networks()[: 1 if embed else None]
            return np.mean([self._evaluated(each, encoded, embed) for each in networks], axis=0, dtype=float)

    def _evaluated(self, network: Network, encoded: Graphs, embed: bool = False) -> np.ndarray:
        def outputs(batch: Graphs) -> np.ndarray:
            weights = None if self.node_weight_ is None else np.full(len(batch.x), self.node_weight_, "f4")
            return network.evaluate(batch, embed=embed, node_weight=weights)

        return np.concatenate(list(map(outputs, in_order(encoded))))


def _strata(targets: np.ndarray | None, count: int) -> np.ndarray:
    return targets if targets is not None and targets.ndim == 1 else np.zeros(count)
