"""Methods and scenarios by name, and the plug-ins that add more."""

from __future__ import annotations

import copy
import difflib
import hashlib
import inspect
import linecache
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

ROLES = ("reference", "control", "oracle")
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}")  # names become file names
ENTRY_POINTS = "graphde.plugins"
MAX_PLUGIN_BYTES = 10_000_000
_OWN_PACKAGES = ("graphde", "baselines", "bench")

C = TypeVar("C", bound=type)
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Plugin:
    """A plug-in file as it was when loaded, so that workers run the very text that was hashed."""

    path: Path
    source: bytes

    @property
    def module(self) -> str:
        return f"graphde_plugin_{hashlib.sha256(bytes(self.path)).hexdigest()[:12]}"


@dataclass(frozen=True)
class _Entry:
    name: str
    revision: int
    module: str
    plugin: Plugin | None

    @property
    def built_in(self) -> bool:
        return self.module.partition(".")[0] in _OWN_PACKAGES

    @property
    def origin(self) -> str:
        return "this package" if self.built_in else self.plugin.path.name if self.plugin else self.module


@dataclass(frozen=True)
class MethodEntry(_Entry):
    """A registered method. ``preset`` holds the constructor arguments that its name stands for."""

    cls: type
    role: str | None
    label: str
    preset: dict[str, Any]


@dataclass(frozen=True)
class ScenarioEntry(_Entry):
    """A registered scenario."""

    function: Callable[..., Any]


_methods: dict[str, MethodEntry] = {}
_scenarios: dict[str, ScenarioEntry] = {}
_plugins: dict[str, Plugin] = {}
_installed_failures: list[str] = []
_installed_loaded = False


def method(
    name: str, *, revision: int = 1, role: str | None = None, label: str | None = None, **preset: Any
) -> Callable[[C], C]:
    """Register the decorated class as the method ``name``.

    Raise ``revision`` when the method's results change, so that its runs are repeated. ``role`` is
    ``reference``, ``control`` or ``oracle``, ``label`` is the name in tables, and any other keyword is a
    constructor argument that this name stands for. A class may be registered under several names.
    """
    _check_name("method", name)
    if role is not None and role not in ROLES:
        raise ValueError(f"role must be one of {', '.join(ROLES)}, not {role!r}")

    def register(cls: C) -> C:
        if not isinstance(cls, type) or not all(hasattr(cls, call) for call in ("fit", "get_params")):
            raise ValueError(f"method {name!r} must be a class with fit and get_params; see graphde.Detector")
        home = _calling_module()
        entry = MethodEntry(name, revision, home, _plugins.get(home), cls, role, label or name, preset)
        if not entry.built_in:
            _load_installed()  # so that a clash is blamed on the newcomer
        _add("method", _methods, entry)
        return cls

    return register


def scenario(name: str, *, revision: int = 1) -> Callable[[F], F]:
    """Register the decorated function ``f(ratio, seed, **params) -> Split`` as the scenario ``name``."""
    _check_name("scenario", name)

    def register(function: F) -> F:
        home = _calling_module()
        _add("scenario", _scenarios, ScenarioEntry(name, revision, home, _plugins.get(home), function))
        return function

    return register


def method_entries() -> list[MethodEntry]:
    """All registered methods, by name."""
    _load_installed()
    return [_methods[name] for name in sorted(_methods)]


def scenario_entries() -> list[ScenarioEntry]:
    """All registered scenarios, by name."""
    _load_installed()
    return [_scenarios[name] for name in sorted(_scenarios)]


def method_entry(name: str) -> MethodEntry:
    """The method registered as ``name``."""
    return _look_up("method", _methods, name)


def scenario_entry(name: str) -> ScenarioEntry:
    """The scenario registered as ``name``."""
    return _look_up("scenario", _scenarios, name)


def create_method(name: str, /, **params: Any) -> Any:
    """A new, unfitted instance of the method registered as ``name``."""
    entry = method_entry(name)
    accepted = inspect.signature(entry.cls).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in params.keys() - accepted.keys():
            raise ValueError(f"method {name!r} has no parameter {key!r}{suggestion(key, accepted)}")
    return entry.cls(**{**copy.deepcopy(entry.preset), **params})


def name_of(estimator: Any) -> str:
    """The registered name of the estimator's class whose preset fits its parameters best."""
    entries = [e for e in method_entries() if e.cls is type(estimator) and e.role != "oracle"]
    if not entries:
        raise ValueError(f'{type(estimator).__name__} is not registered: decorate it with @method("name")')
    params = estimator.get_params(deep=False)

    def misfit(entry: MethodEntry) -> tuple[int, int]:
        wrong = sum(repr(params.get(key)) != repr(value) for key, value in entry.preset.items())
        return wrong, -len(entry.preset)

    return min(entries, key=misfit).name


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = sorted(known)
    close = difflib.get_close_matches(str(word), names, n=1, cutoff=0.75)
    return f"; did you mean {close[0]!r}?" if close else f"; choose from {', '.join(names)}" if names else ""


def load_plugin(path: str | PathLike[str]) -> Plugin:
    """Run a Python file, so that its decorators register its methods and scenarios."""
    file = Path(path).resolve()
    if not file.is_file():
        raise ValueError(f"the plug-in {path} is not a file")
    if file.stat().st_size > MAX_PLUGIN_BYTES:
        raise ValueError(f"the plug-in {path} is larger than {MAX_PLUGIN_BYTES:,} bytes")
    plugin = Plugin(file, file.read_bytes())
    install_plugin(plugin)
    return plugin


def loaded_plugins() -> list[Plugin]:
    """The plug-in files loaded so far, in order."""
    return list(_plugins.values())


def install_plugin(plugin: Plugin) -> None:
    """Run a plug-in's text, in place of any earlier text of the same file."""
    if _plugins.get(plugin.module) == plugin:
        return
    _load_installed()
    _forget_plugin(plugin)
    module = ModuleType(plugin.module)
    module.__file__ = str(plugin.path)
    sys.modules[plugin.module], _plugins[plugin.module] = module, plugin
    if str(plugin.path.parent) not in sys.path:
        sys.path.append(str(plugin.path.parent))  # like a script, it may import its neighbours
    linecache.checkcache(module.__file__)
    try:
        exec(compile(plugin.source, module.__file__, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        _forget_plugin(plugin)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == module.__file__]
        where = f" at line {frames[-1].lineno}" if frames else ""
        raise ValueError(
            f"the plug-in {plugin.path.name} failed to import{where}: {type(error).__name__}: {error}"
        ) from error


def _forget_plugin(plugin: Plugin) -> None:
    sys.modules.pop(plugin.module, None)
    _plugins.pop(plugin.module, None)
    for table in (_methods, _scenarios):
        for name in [name for name, entry in table.items() if entry.module == plugin.module]:
            del table[name]


def _calling_module() -> str:
    """The module that applies a decorator, which may be registering another's class under a new name."""
    return str(sys._getframe(2).f_globals.get("__name__", "__main__"))


def _check_name(kind: str, name: Any) -> None:
    if callable(name):
        raise ValueError(f'the decorator needs a name, as in @{kind}("my-{kind}")')
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise ValueError(f"a {kind}'s name is 1 to 64 letters, digits and the signs . _ + -, not {name!r}")


def _add(kind: str, table: dict[str, Any], entry: Any) -> None:
    taken = table.get(entry.name)
    # A notebook cell that is run again redefines its own names; a file that uses one twice is a mistake.
    if taken is not None and (taken.module != entry.module or entry.plugin is not None):
        raise ValueError(
            f"the {kind} name {entry.name!r} is already used: by {taken.origin}, and now by {entry.origin}; "
            "choose another"
        )
    table[entry.name] = entry


def _look_up(kind: str, table: dict[str, Any], name: str) -> Any:
    _load_installed()
    if name not in table:
        notes = "".join(f" ({failure})" for failure in _installed_failures)
        raise ValueError(
            f"there is no {kind} {name!r} (your own needs --plugin FILE){suggestion(name, table)}{notes}"
        )
    return table[name]


def _load_installed() -> None:
    global _installed_loaded
    if _installed_loaded:
        return
    _installed_loaded = True
    from importlib.metadata import entry_points

    modules = [point.module for point in entry_points(group=ENTRY_POINTS)]
    modules.sort(key=lambda name: (name not in _OWN_PACKAGES, name))
    for module in ["graphde._graphde", "graphde._graphde_x", *modules]:
        try:
            import_module(module)
        except Exception as error:  # one broken package must not take the other methods with it
            failure = f"the installed plug-in {module} failed to import: {type(error).__name__}: {error}"
            _installed_failures.append(failure)
            warnings.warn(failure, stacklevel=2)
        except KeyboardInterrupt:  # a notebook lives on, and must not be left with half the methods
            _installed_loaded = False
            raise
