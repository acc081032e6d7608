"""The area under the margin, AUM (Pleiss, Zhang, Elenberg & Weinberger, NeurIPS 2020).

    AUM(G, y) = the mean over training steps on G of l_y - max_{k != y} l_k,    for logits l

To learn what a wrong label's AUM looks like, a fit moves 1 / (C + 1) of the graphs into an extra class. Other
graphs below a percentile of the moved ones are removed. A second such fit judges those that the first moved.
"""

from typing import Annotated, ClassVar

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from baselines.debiasing.selection import Selection
from graphde import Classifier, Declined, Graphs, method
from graphde.common import Count, Range, Share
from graphde.estimators import About, Objective, Training
from graphde.nn import observing


@method("aum", revision=2, label="AUM")
class AUM(Selection):
    """Removes the graphs whose labels were slow to be learned, judged by the area under their margin, and
    trains again.

    Parameters:
        margin_epochs: The length of the two fits that record margins, at most ``max_epochs``.
        percentile: A graph is removed below this percentile of the moved graphs' AUM.
        max_removed: The largest share of a class that is removed, from the lowest AUM up.

    Attributes:
        aum_: Each training graph's AUM, averaged over the fits in which it kept its label.
        inlier_probability_: Its logistic function.
    """

    margin_epochs: Count = 20
    percentile: Annotated[float, Range(0, 100)] = 99.0
    max_removed: Share = 0.5
    about = About(
        "Sample selection",
        "Pleiss et al., “Identifying Mislabeled Data using the Area Under the Margin Ranking”, NeurIPS 2020",
    )
    search_space: ClassVar[dict[str, list]] = {
        **Classifier.search_space,
        "margin_epochs": [10, 20, 40],
        "percentile": [10.0, 50.0, 99.0],
    }

    def _select(self, graphs: Graphs, y: np.ndarray, validation: Graphs | None) -> np.ndarray:
        extra = len(self.classes_)
        if len(y) <= extra:
            raise Declined("AUM needs more graphs than classes, to fill an extra class")
        part = np.random.default_rng(self.seed).permutation(len(y)) // (len(y) // (extra + 1))
        moved = part == np.arange(2)[:, None]
        areas = np.array([self._areas(graphs.replace(y=np.where(each, extra, y))) for each in moved])
        cuts = [[np.percentile(area[each], self.percentile)] for area, each in zip(areas, moved, strict=True)]
        self.aum_ = areas.mean(axis=0, where=~moved)
        self.inlier_probability_ = expit(self.aum_)  # type: ignore[misc]
        removed = (areas - cuts).mean(axis=0, where=~moved) < 0
        for members in map(np.flatnonzero, y == np.arange(extra)[:, None]):
            removed[members[self.aum_[members].argsort()[int(self.max_removed * len(members)) :]]] = False
        return removed

    def _areas(self, graphs: Graphs) -> np.ndarray:
        epochs = min(self.margin_epochs, self.max_epochs)
        recorder = MarginRecorder(**{name: getattr(self, name) for name in Classifier().get_params()})
        metric = "balanced_accuracy" if self._balances_classes() else "accuracy"  # ROC-AUC takes two classes
        recorder.set_params(max_epochs=epochs, select_from=epochs - 1, metric=metric, train_on_clean=False)
        with observing(None):  # a learning curve shows the last fit alone
            # No epoch is chosen, so one graph stands in for the validation set, and none is held out.
            recorder.fit(graphs, validation=graphs[:1])
        return recorder.margins_ / recorder.n_epochs_


class MarginRecorder(Classifier):
    """The plain backbone, which sums each graph's margins in ``margins_`` as it trains."""

    def make_objective(self, training: Training) -> Objective:
        network, self.margins_ = training.new_network(), np.zeros(len(training.graphs))

        def losses(indices: np.ndarray, epoch: int) -> Tensor:
            logits = network(training.batch(indices), training.rng)
            y = torch.from_numpy(training.targets[indices]).to(logits.device)
            rival = logits.detach().scatter(1, y[:, None], -torch.inf).amax(dim=1)
            self.margins_[indices] += (logits.detach().gather(1, y[:, None])[:, 0] - rival).cpu().numpy()
            return self.loss(logits, y, epoch)

        return losses
