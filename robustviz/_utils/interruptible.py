"""Suspend a computation between two calls of a slow function, however deep in the stack they are made."""

from collections import deque
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from queue import SimpleQueue
from threading import Thread
from time import perf_counter
from typing import Any

MAX_BUSY_SECONDS = 0.025  # plus one call of 10 ms, this is below the 50 ms at which a page feels slow

_delegate: ContextVar[Callable[[Iterator[Any]], None]] = ContextVar("delegate")


def run_interruptibly[T](steps: Iterator[T]) -> Iterator[T | None]:
    """Yield the items of `steps`, and None at short intervals while the user's function is being called.

    A generator cannot yield from inside scipy's solvers, so `steps` advances in a worker thread that hands
    every call back through `run_in_caller`. The user's function stays in the consumer's thread, only one
    thread runs at a time, and closing the generator ends the worker.
    """
    requests: SimpleQueue[Iterator[T | None] | BaseException | None] = SimpleQueue()
    may_continue: SimpleQueue[bool] = SimpleQueue()

    def delegate(request: Iterator[T | None]) -> None:
        requests.put(request)
        if not may_continue.get():
            raise GeneratorExit

    def advance_steps() -> None:
        _delegate.set(delegate)
        try:
            for step in steps:
                delegate(iter([step]))
            requests.put(None)
        except BaseException as error:
            requests.put(error)

    Thread(target=advance_steps, name="robustviz-simulation", daemon=True).start()
    deadline = perf_counter() + MAX_BUSY_SECONDS
    try:
        while (request := requests.get()) is not None:
            if isinstance(request, BaseException):
                raise request
            for item in request:
                if item is not None or perf_counter() > deadline:
                    yield item
                    deadline = perf_counter() + MAX_BUSY_SECONDS
            may_continue.put(True)
    finally:
        may_continue.put(False)


def run_in_caller(calls: Iterator[None]) -> None:
    """Exhaust `calls`: in the consumer's thread under `run_interruptibly`, and otherwise here."""
    _delegate.get(deque(maxlen=0).extend)(calls)
