"""Models that release 0.1.0 saved must load, and score as they did. Never regenerate these files.

They were fitted on ``molecule_table(24)``, with narrow networks, and calibrated on 20 more such molecules.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import graphde
from tests.users.samples import write

FOLDER = Path(__file__).parent / "format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("error:.*scores differently")
@pytest.mark.parametrize("name", EXPECTED["models"])
def test_an_old_model_scores_as_it_did(tmp_path, name):
    model, expected = graphde.load(FOLDER / f"{name}.graphde"), EXPECTED["models"][name]
    graphs = graphde.read(write(tmp_path / "new.smi", "\n".join(EXPECTED["smiles"])))
    assert model.featuriser_ == graphs.featuriser
    np.testing.assert_allclose(model.ood_score(graphs), expected["ood_score"], rtol=1e-4, atol=1e-6)
    assert model.calibration_.p_value(expected["ood_score"]).tolist() == expected["p_value"]
    if "predict" in expected:
        assert model.predict(graphs).tolist() == expected["predict"]
        np.testing.assert_allclose(model.predict_proba(graphs), expected["predict_proba"], atol=1e-5)
