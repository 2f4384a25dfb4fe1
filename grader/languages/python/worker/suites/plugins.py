"""The installed pytest plugins, found and imported once in the template for all its workers."""

import importlib
from collections.abc import Collection
from contextlib import suppress
from importlib import metadata
from typing import Any

import pytest

_real_distributions = metadata.distributions
_installed: list[tuple[metadata.Distribution, list[metadata.EntryPoint]]] = []


def find_plugins() -> None:
    for distribution in _real_distributions():
        if entry_points := list(distribution.entry_points.select(group="pytest11")):
            _installed.append((distribution, entry_points))


def import_plugins() -> None:
    """Imports each plugin. One that is broken fails again in the worker, which reports it."""
    for _, entry_points in _installed:
        for entry_point in entry_points:
            with suppress(Exception):
                importlib.import_module(entry_point.module)


class _Distribution(metadata.Distribution):
    """An installed package, as far as pytest's start-up looks at it."""

    def __init__(self, real: metadata.Distribution, plugins: list[metadata.EntryPoint]) -> None:
        self._real, self._plugins = real, plugins

    def read_text(self, filename: str) -> str | None:
        return self._real.read_text(filename)

    def locate_file(self, path: Any) -> Any:
        return self._real.locate_file(path)

    @property
    def entry_points(self) -> metadata.EntryPoints:
        return metadata.EntryPoints(self._plugins)

    @property
    def files(self) -> list[metadata.PackagePath]:
        return []  # Or else pytest would compile the whole package again, to rewrite its asserts.


class PlannedPlugins:
    """Has pytest load, in its usual way, the plugins that were installed when staff planned.

    pytest's own search would also cover the worker's folder, where the work could supply a plugin.
    """

    def __init__(self, modules: Collection[str]) -> None:
        self._distributions = [
            _Distribution(real, chosen)
            for real, entry_points in _installed
            if (chosen := [plugin for plugin in entry_points if plugin.module in modules])
        ]
        vars(metadata)["distributions"] = lambda **_: iter(self._distributions)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        vars(metadata)["distributions"] = _real_distributions

    def loaded(self, config: pytest.Config) -> list[str]:
        """Returns the modules of the plugins that the course's settings have not blocked."""
        return [
            plugin.module
            for distribution in self._distributions
            for plugin in distribution.entry_points
            if config.pluginmanager.has_plugin(plugin.name)
        ]
