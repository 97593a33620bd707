from __future__ import annotations

import functools
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from ctypes import addressof, c_char_p, create_string_buffer
from typing import Any, TypeVar

from ._calls import device_text, handle_of, listed
from ._native import TRIAL, LongCall, Progress, as_json, fields_of, warn
from ._records import Host, Tuning, tuning_from

Result = TypeVar("Result")
OK, WRONG, CRASHED = range(3)


class Runner:
    def __init__(
        self,
        function: Callable[..., Any],
        check: Callable[[Any], object] | None,
        metric: Callable[[Any], float] | None,
        warmup: int,
    ) -> None:
        self._function = function
        self._check = check
        self._metric = metric
        self._warmup = warmup
        self._warm: set[bytes] = set()

    def run(self, config: dict[str, Any]) -> tuple[int, float | str]:
        """A status, with the figure or the reason."""
        status = CRASHED
        try:
            for _ in range(0 if as_json(config) in self._warm else self._warmup):
                self._function(**config)
            self._warm.add(as_json(config))
            start = time.perf_counter()
            result = self._function(**config)
            seconds = time.perf_counter() - start
            status = WRONG
            # None passes, so that an assertion can serve as the check.
            if self._check and (verdict := self._check(result)) is not None and not verdict:
                return WRONG, "the check refused its result"
            return OK, float(self._metric(result)) if self._metric else seconds
        except Exception as error:
            return status, f"{type(error).__name__}: {error}"


def domain_of(values: object) -> object:
    if isinstance(values, range) and values.step > 0 and values:
        return {"from": values[0], "to": values[-1], "step": values.step}  # never written out
    return list(values) if isinstance(values, Iterable) and not isinstance(values, (str, Mapping)) else values


def dependency(item: str | os.PathLike[str] | Mapping[str, str]) -> object:
    return {"python": sys.executable, **item} if isinstance(item, Mapping) else os.fspath(item)


def source_files(*functions: object) -> list[str]:
    """Where they are written, so that an edit makes their result stale. A notebook's cell has no file."""
    files = []
    for function in functions:
        while isinstance(function, functools.partial):
            function = function.func
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        if callable(function) and not hasattr(function, "__code__"):
            function = function.__call__
        code = getattr(function, "__code__", None)
        if code and os.path.isfile(code.co_filename):
            files.append(code.co_filename)
    return files


def tune(
    function: Callable[..., Result],
    space: Mapping[str, object],
    *,
    check: Callable[[Result], object] | None = None,
    metric: Callable[[Result], float] | None = None,
    goal: str = "min",
    unit: str | None = None,
    baseline: Mapping[str, object] | None = None,
    constraints: str | Iterable[str] = (),
    budget: int | None = None,
    seed: int | None = None,
    repeats: int | None = None,
    margin: float | None = None,
    warmup: int = 1,
    app: str | None = None,
    name: str | None = None,
    context: Mapping[str, object] | None = None,
    depends: Iterable[str | os.PathLike[str] | Mapping[str, str]] = (),
    host: Host | None = None,
    device: str | int | None = None,
    backend: str | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Tuning:
    """Finds the best keyword arguments for `function`, which runs on this thread.

    Its figure is its wall time, or `metric` of its result, after `warmup` calls with each new configuration.
    A trial is wrong when `check` raises or returns a false value other than None, and crashed when `function` raises.
    With `app`, the winner is stored for resolve().
    """
    search = {"constraints": listed(constraints), "budget": budget, "seed": seed, "repeats": repeats, "margin": margin}
    job = {
        "space": {parameter: domain_of(values) for parameter, values in space.items()},
        "baseline": dict(baseline) if baseline else None,
        "search": search,
        "goal": goal,
        "unit": unit if metric else "s",
        "checks": ["no exception", *(["the check"] if check else [])],
        "app": app,
        "name": name,
        "context": dict(context or {}),
        "depends": [dependency(item) for item in ([depends] if isinstance(depends, str) else depends)],
        "sources": source_files(function, check, metric),
        "device": device_text(device),
        "backend": backend,
    }
    runner = Runner(function, check, metric, warmup)
    long_call = LongCall(progress, cancelled)
    reason_buffer = create_string_buffer(2048)

    def trial(_: int, record: int, figure: Any, reason: Any) -> int:
        config = fields_of(record)
        status, outcome = long_call.ask(lambda: runner.run(config)) or (CRASHED, "cancelled")
        if isinstance(outcome, str):
            reason_buffer.value = outcome.encode(errors="replace")[: len(reason_buffer) - 1]
            reason[0] = c_char_p(addressof(reason_buffer))
        else:
            figure[0] = outcome
        return int(status)

    tuning = tuning_from(fields_of(long_call.run("tune", handle_of(host), as_json(job), TRIAL(trial), None)))
    if check is None:
        warn("there is no check, so a configuration that gives wrong results could have won")
    return tuning
