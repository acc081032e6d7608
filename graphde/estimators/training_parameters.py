"""The parameters that all methods on the shared backbones have."""

from typing import Annotated, ClassVar

from graphde.common.parameters import Count, Flag, OneOf, Range, Share
from graphde.estimators.backbones import BACKBONES
from graphde.estimators.clean_labels import CleanLabels
from graphde.estimators.metric_parameters import MetricParameters
from graphde.nn.backbone import POOLS
from graphde.nn.fallback import Engine


class TrainingParameters(CleanLabels, MetricParameters):
    """The network and its training schedule, beside `CleanLabels` and the `MetricParameters`.

    Parameters:
        backbone: ``gine``, ``gcn``, ``gat``, ``gin``, ``topk``, ``sag``, or the name of your own.
        pool: ``mean``, ``max`` or ``sum`` over a graph's nodes.
        width: Hidden channels in each layer.
        depth: The number of convolutions.
        dropout: The share of each layer's outputs that training drops. None gives the backbone's own: 0.5 for
            ``gine``. The paper's five have no dropout.
        fingerprint: Whether ``gine`` also reads counts of the training graphs' commonest substructures.
        scale_features: Standardise real-valued node and edge features on the training graphs.
        learning_rate: Adam's step size.
        weight_decay: Each step shrinks the network's weights by this times the learning rate, as in AdamW.
        batch_size: The graphs in one step.
        max_epochs: The most passes over the training graphs.
        patience: Stop after this many epochs without a better validation score.
        select_from: The first epoch, from 0, that can be kept as the best.
        average_weights: Validate and keep a running average of the epochs' weights, which a small validation
            set judges more reliably. Suites set it outside track ``paper``.
        full_batch: Take one step an epoch, on all training graphs.
        drop_edge: The probability of dropping each edge at each training step.
        engine: ``fast`` (Numba, CPU only), ``reference`` (PyTorch Geometric), or ``auto`` to suit ``device``.
    """

    backbone: str = "gine"
    pool: Annotated[str, OneOf(POOLS)] = "mean"
    width: Annotated[int, Range(1, 1025)] = 64
    depth: Annotated[int, Range(1, 33)] = 3
    dropout: Annotated[float | None, Range(0, 1, also=(None,))] = None
    fingerprint: Flag = True
    scale_features: Flag = True
    learning_rate: Annotated[float, Range(0)] = 0.003
    weight_decay: Annotated[float, Range(0)] = 0.0
    batch_size: Count = 64
    max_epochs: Count = 60
    patience: Count = 20
    select_from: Annotated[int, Range(0)] = 0
    average_weights: Flag = False
    full_batch: Flag = False
    drop_edge: Share = 0.0
    engine: Engine = "auto"
    device: str = "cpu"
    plain_learner: ClassVar[str] = "erm"
    search_space: ClassVar[dict[str, list]] = {
        "learning_rate": [0.001, 0.003, 0.01],
        "pool": ["mean", "sum"],
        "dropout": [None, 0.2],
        "clean_weight": [1.0, 3.0, 6.0],
    }

    def _trains_a_network(self) -> bool:
        """False if, as it is set, these parameters have no effect."""
        return True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        BACKBONES.get(self.backbone)
        if self.dropout and not BACKBONES.get(self.backbone).takes("dropout"):
            raise ValueError(f"backbone {self.backbone!r} has no dropout; 'gine' does")
        if self.engine == "fast" and self.device != "cpu":
            raise ValueError("the fast engine runs on the CPU only: use engine='auto' with another device")


_OF_ANY_LEARNER = {"seed", "task", "metric", "follow_metric", "device", "train_on_clean", "clean_weight"}
OF_THE_NETWORK = TrainingParameters().get_params().keys() - _OF_ANY_LEARNER
"""The parameters that mean nothing to a method which is set to train no network."""
