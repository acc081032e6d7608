"""The metric that a method's predictions will be judged by, and whether it learns for it."""

from typing import Annotated

from graphde.common.parameters import Flag, OneOf
from graphde.data.targets import METRICS
from graphde.estimators.predictor import Supervised


class MetricParameters(Supervised):
    """A method that can suit its predictions to their metric.

    Parameters:
        metric: ``accuracy``, ``balanced_accuracy``, or ``roc_auc`` for two classes. Numbers use ``rmse``. It
            chooses a network's epoch.
        follow_metric: If that is ``balanced_accuracy``, every class weighs the same: in a network's loss, and
            in any other learner's probabilities. Suites set it outside track ``paper``.
    """

    metric: Annotated[str, OneOf(METRICS)] = "accuracy"
    follow_metric: Flag = False

    def _balances_classes(self, *, in_each_task: bool = False) -> bool:
        """Whether every class is to count the same. Only ``in_each_task`` does that for several tasks."""
        asked = self.follow_metric and self.metric == "balanced_accuracy"
        return asked and (in_each_task or self.target_.kinds == ("classes",))
