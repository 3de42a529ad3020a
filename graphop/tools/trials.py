"""Runs a list of trials of users' code in a child process, and starts another child for the rest if one dies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from graphop.base.errors import Diagnostic, Location
from graphop.tools.isolation import Died, in_child, time_limit


class Subject(NamedTuple):
    """The op or graph that a trial tests. After one of its trials has died, the others are not run."""

    name: str
    location: Location


class Trial(NamedTuple):
    subject: Subject
    location: Location
    run: Callable[[], list[Diagnostic] | None]  # Gives None if there turns out to be nothing to run.


@dataclass
class Outcome:
    findings: list[Diagnostic] = field(default_factory=list)
    run: int = 0
    not_run: int = 0


Planner = Callable[[list[Diagnostic]], Sequence[Trial]]  # Imports the users' modules. It runs in each child.


def run_trials(plan: Planner, seconds: float, noun: str) -> Outcome:
    outcome, places = Outcome(), list[tuple[Subject, Location]]()
    pending: list[int] | None = None
    while pending != []:
        messages, is_planned = in_child(partial(_work, plan, pending, seconds)), False
        try:
            findings, places = next(messages)
            is_planned = True
            if pending is None:
                pending = list(range(len(places)))
                outcome.findings += findings
            for findings in messages:
                del pending[0]
                outcome.run += findings is not None
                outcome.not_run += findings is None
                outcome.findings += findings or []
        except Died as death:
            if not (is_planned and pending):
                message = f"loading the kernels ended the process ({death})"
                outcome.findings.append(Diagnostic("bad_kernels", message, fix="mend the module"))
                break
            subject, location = places[pending[0]]
            outcome.findings.append(_death(f"{subject.name}: the {noun}", location, death, seconds))
            others = [index for index in pending if places[index][0] != subject]
            outcome.run += 1
            outcome.not_run += len(pending) - len(others) - 1
            pending = others
    return outcome


def _work(plan: Planner, chosen: list[int] | None, seconds: float) -> Iterator[Any]:
    findings: list[Diagnostic] = []
    trials = plan(findings)
    yield findings, [(trial.subject, trial.location) for trial in trials]
    for index in range(len(trials)) if chosen is None else chosen:
        with time_limit(seconds):
            result = trials[index].run()
        yield result


def _death(what: str, place: Location, death: Died, seconds: float) -> Diagnostic:
    if death.is_timeout:
        message = f"{what} is past the time limit of {seconds:g} seconds"
        return Diagnostic("limit_exceeded", message, place, "look for an endless loop, or raise --timeout")
    fix = "check the kernel's bounds and its use of memory"
    return Diagnostic("kernel_failed", f"{what} ended its process ({death})", place, fix)
