"""Message-passing networks of one width, written as a list of steps."""

import numpy as np
import torch
from torch import Tensor

from graphde.common.parameters import check_choice
from graphde.data.graphs import Graphs
from graphde.nn.functional import check_projection, edge_ends, is_fused, neighbour_sum, pool, project
from graphde.nn.fused import layers as fused
from graphde.nn.fused.tape import Result, differentiable


class Layers:
    """A network that runs as one fused kernel on CPU float32 tensors, and in stock torch on any others.

    Each step that has a weight takes the next of ``matrices`` (inputs by outputs) or of ``vectors``.

    | Step | What it makes of the rows h |
    |---|---|
    | ``project`` | Only as the first step. h is then the weight of `project`, which makes the rows |
    | ``linear`` | ``h @ matrix`` |
    | ``bias``, ``scale`` | ``h + vector``, ``h * vector`` |
    | ``relu`` | ``max(h, 0)`` |
    | ``neighbours`` | ``(A + I) h`` |
    | ``ends`` | Rows are the edges of `edge_ends`. Each becomes the mean of itself and its ends' mean edges |
    | ``graph_norm`` | ``h - vector * mean(h)`` over its root mean square, within each graph |
    | ``batch_norm`` | Each column, standardised over the batch |
    | ``output`` | h stays, and is added to the result as further columns |
    | ``readout`` | h stays, and ``max(h @ matrix, 0)`` is added to the result |

    Example:
        >>> gin = Layers("project " + "neighbours linear bias relu linear bias relu output " * 3)
    """

    def __init__(self, steps: str) -> None:
        self.steps = tuple(steps.split())
        for step in dict.fromkeys(self.steps[self.steps[:1] == ("project",) :]):
            check_choice("a step", step, fused.STEPS)
        if not self.steps or self.steps[-1] not in fused.OUTPUT_STEPS:
            raise ValueError("the last step must be 'output' or 'readout'")
        if "ends" in self.steps and {"project", "neighbours", *fused.NORM_STEPS} & set(self.steps):
            raise ValueError("'ends' works on edges, so it cannot go with 'project', 'neighbours' or a norm")

    def __call__(
        self,
        h: Tensor,
        batch: Graphs,
        matrices: Tensor,
        vectors: Tensor,
        *,
        pooled: bool = False,
        moments: Tensor | None = None,
    ) -> Tensor:
        """All outputs side by side: for each row of ``h``, or ``pooled`` into each graph's sum.

        With `moments`, ``batch_norm`` uses those in place of this batch's.
        """
        if moments is None:
            return self._run(h, batch, matrices, vectors, pooled)[0]
        given, norms, fixed = iter(vectors), iter(moments), []
        for step in self.steps:
            if step == "batch_norm":
                mean, variance = next(norms)
                fixed += [-mean, (variance + fused.BATCH_EPSILON).rsqrt()]
            elif step in fused.VECTOR_STEPS:
                fixed.append(next(given))
        affine = Layers(" ".join(self.steps).replace("batch_norm", "bias scale"))
        return affine(h, batch, matrices, torch.stack(fixed), pooled=pooled)

    @torch.no_grad()
    def moments(self, h: Tensor, batch: Graphs, matrices: Tensor, vectors: Tensor) -> Tensor:
        """The mean and the variance that each ``batch_norm`` meets in this batch: norms by 2 by width."""
        norms = [step == "batch_norm" for step in self.steps if step in fused.NORM_STEPS]
        return self._run(h, batch, matrices, vectors, True)[1][norms]

    def _run(
        self, h: Tensor, batch: Graphs, matrices: Tensor, vectors: Tensor, pooled: bool
    ) -> tuple[Tensor, Tensor]:
        steps, width = self.steps, h.shape[-1]
        found = [tuple(tensor.shape) for tensor in (h, matrices, vectors)]
        count = len(batch.neighbours) // 2 if "ends" in steps else len(batch.x)
        if steps[0] == "project":
            check_projection(batch, h)
            count = len(h)
        expected = [
            (count, width),
            (sum(map(steps.count, fused.MATRIX_STEPS)), width, width),
            (sum(map(steps.count, fused.VECTOR_STEPS)), width),
        ]
        # The kernel does not check its bounds, and these weights may come from a damaged file.
        if found != expected:
            raise ValueError(f"rows, matrices and vectors do not fit the steps: {found}, not {expected}")
        if not is_fused(h, matrices, vectors):
            return _in_torch(steps, h, batch, matrices, vectors, pooled)
        moments = []
        learning = torch.is_grad_enabled() and (h.requires_grad or matrices.requires_grad)

        def operation(*arrays: np.ndarray) -> Result:
            out, pullback, found = fused.run(steps, batch, pooled, learning, *arrays)
            moments.append(torch.from_numpy(found))
            return out, pullback

        return differentiable(operation, h, matrices, vectors), moments[0]


def _in_torch(
    steps: tuple[str, ...], h: Tensor, batch: Graphs, matrices: Tensor, vectors: Tensor, pooled: bool
) -> tuple[Tensor, Tensor]:
    matrix, vector, outputs, moments = iter(matrices), iter(vectors), [], [h.new_empty(0, 2, h.shape[1])]
    owner = torch.tensor(batch.graph_of_node, device=h.device)
    if "ends" in steps:
        lower, upper = edge_ends(batch, h.device)
        owner, degrees = owner[lower], torch.tensor(batch.degrees.clip(1)[:, None]).to(h)
    for step in steps:
        if step in fused.NORM_STEPS:
            variance, mean = torch.var_mean(h, dim=0, correction=0)
            moments.append(torch.stack([mean, variance])[None])
        match step:
            case "project":
                h = project(batch, h)
            case "linear":
                h = h @ next(matrix)
            case "bias":
                h = h + next(vector)
            case "scale":
                h = h * next(vector)
            case "relu":
                h = h.relu()
            case "neighbours":
                h = neighbour_sum(h, batch)
            case "ends":
                means = h.new_zeros(len(degrees), h.shape[1]).index_add(0, lower, h).index_add(0, upper, h)
                h = (h + (means / degrees)[lower] + (means / degrees)[upper]) / 3
            case "graph_norm":
                h = h - next(vector) * pool(h, batch, "mean")[owner]
                h = h * (pool(h.square(), batch, "mean") + fused.GRAPH_EPSILON).rsqrt()[owner]
            case "batch_norm":
                h = (h - mean) * (variance + fused.BATCH_EPSILON).rsqrt()
            case _:
                outputs.append(h if step == "output" else (h @ next(matrix)).relu())
    out = torch.cat(outputs, dim=1)
    if pooled:
        out = out.new_zeros(len(batch), out.shape[1]).index_add(0, owner, out)
    return out, torch.cat(moments)
