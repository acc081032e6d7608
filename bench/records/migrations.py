"""Records of earlier formats, upgraded as they are read. Their files stay as they are."""

import re
from typing import Any

FORMAT = 3

# Parameters that only the methods which have since gained `scale_features` had together.
_SCALED_SINCE = ({"backbone", "full_batch"}, {"work_cap", "max_epochs"}, {"bin_width", "steps"})
# The reasons that stand for `out_of_scope` in a record from before that detail.
FORMER_OUT_OF_SCOPE = ("Morgan fingerprints need molecules", "this method needs class labels")
_FORMER_LEARNERS = {"forest": "forest", "forest-oracle": "forest", "graphde-x": "gp"}


def former_learner(method: str, backbone: str) -> str:
    """The plain learner of a run whose record is from before that detail."""
    return "erm" if backbone else _FORMER_LEARNERS.get(method, "")


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """The fields of a record in the present format."""
    if stored["format"] == 1:
        stored = stored | {"track": "paper", "evaluator": 1}
    if stored["format"] <= 2:
        params, config = dict(stored.get("params", {})), dict(stored.get("config", {}))
        if stored.get("track", "paper") != "paper":
            params.pop("track", None)
        config["method"] = _parameters_of_format_3(stored.get("method"), dict(config.get("method", {})))
        # Suite leaderboard is the newest edition, and these runs are of the first.
        command = re.sub(r"^(graphde run leaderboard)(-mini)? ", r"\1-1 ", stored.get("command", ""))
        if "twins" in params and re.match(
            r"graphde run [\w-]+ ", command
        ):  # a built-in suite's, which says so now
            params["equal_nodes"], command = params.pop("twins"), command.replace("twins", "equal_nodes")
        stored = stored | {"params": params, "config": config, "command": command}
    return stored


def _parameters_of_format_3(method: str | None, settings: dict[str, Any]) -> dict[str, Any]:
    if any(names <= settings.keys() for names in _SCALED_SINCE):
        settings.setdefault("scale_features", False)
    if {"twins", "structure"} <= settings.keys() and settings.pop("twins") == "skip":
        settings["equal_nodes"] = "skip"
    # GRAND was a flag of every network. Where no method can stand for it, it stays and matches no run.
    if settings.get("grand") is False and "full_batch" in settings:
        for name in ("grand", "drop_node", "consistency"):
            settings.pop(name, None)
    elif method in ("erm", "grand", "graphde-a", "graphde-a+grand"):
        settings.pop("grand", None)
    return settings
