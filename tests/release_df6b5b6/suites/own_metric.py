"""A plug-in whose metric the records describe."""

import numpy as np

import bench


@bench.metric("precision_at_20", task="detection", label="P@20", direction="higher")
def precision_at_20(is_ood, scores):
    """The share of OOD graphs among the twenty with the highest scores."""
    if len(scores) < 20:
        raise bench.Undefined(f"there are only {len(scores)} test graphs")
    cut = np.sort(scores)[-20]
    above, tied = scores > cut, scores == cut
    # Graphs that tie at the cut share the remaining places, so that their order plays no part.
    return (is_ood[above].sum() + (20 - above.sum()) * is_ood[tied].mean()) / 20
