"""Fit GraphDE, calibrate it, save it, and measure its false-alarm rate on graphs that it has not seen.

    python examples/own_graphs.py [FILE [LABEL_COLUMN]]

Without a file it makes up its own graphs.
"""

import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import graphde

if len(sys.argv) > 1:
    graphs = graphde.read(sys.argv[1], label_column=sys.argv[2] if len(sys.argv) > 2 else None)
else:
    rings = [nx.watts_strogatz_graph(12 + seed % 9, 4, 0.2, seed=seed) for seed in range(200)]
    trees = [nx.barabasi_albert_graph(12 + seed % 9, 1, seed=seed) for seed in range(200)]
    graphs = graphde.pack(rings + trees, y=["ring"] * 200 + ["tree"] * 200)

order = np.random.default_rng(0).permutation(len(graphs))
train, held_out, new = (graphs[part] for part in np.split(order, [len(order) // 2, len(order) * 3 // 4]))

model = graphde.GraphDE(max_epochs=20, seed=0).fit(train)
graphde.calibrate(model, held_out, false_alarm=0.05)

with tempfile.TemporaryDirectory() as folder:
    graphde.save(model, Path(folder) / "model.graphde")
    model = graphde.load(Path(folder) / "model.graphde")

flags = model.calibration_.is_ood(model.ood_score(new))
print(f"false alarms: {flags.sum()} of {len(new)} ({flags.mean():.1%})")
if new.y is not None:
    print(f"accuracy: {np.mean(model.predict(new) == new.y):.1%}")

# The promised rate is an average over the choice of held-out graphs, so choose them many times.
unseen = np.concatenate([model.ood_score(held_out), model.ood_score(new)])
draws = (np.split(np.random.default_rng(seed).permutation(unseen), [len(held_out)]) for seed in range(1000))
rates = [graphde.Calibration(first).is_ood(second).mean() for first, second in draws]
print(f"over 1,000 choices: {np.mean(rates):.1%} +/- {np.std(rates):.1%}")
