from pathlib import Path

from bench.execution.api import Outcome, Session
from tests.bench.report.synthetic import classifier, run


def test_quick_ends_on_one_ranking_and_the_path_of_a_page(command, monkeypatch):
    scores = {"size": 53, "msp": 55, "wl-lof": 68}
    records = [run(method, 0, score, scenario="digits-unseen") for method, score in scores.items()]
    records += classifier("erm", [90])
    monkeypatch.setattr(Session, "execute", lambda *_, **__: Outcome(records, []))
    monkeypatch.setattr("bench.report.files._images", lambda _: {})  # drawing takes seconds
    title, _, _, *rows, _, _, last = command("run", "quick").out.splitlines()
    assert title.startswith("Detection on digits-unseen")
    assert [(row.split()[0], float(row.split()[-2])) for row in rows] == list(scores.items())[::-1]
    assert "erm" in Path(last.split()[-1]).read_text("utf-8")
    assert "erm" in command("run", "quick", "--method", "erm").out
