"""Python sees Ctrl-C only between calls into the core or NumPy, so long work goes on threads."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextvars import ContextVar, copy_context
from functools import partial, wraps
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeAlias, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Task: TypeAlias = tuple[Future[Any], Callable[[], Any]]

POLL_SECONDS = 0.1  # not every platform lets Ctrl-C break a wait

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


class Threads:
    """A pool that Python does not wait for when it exits, as it does for a ThreadPoolExecutor."""

    def __init__(self, count: int) -> None:
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._count, self._is_closed = count, False
        self._threads: list[threading.Thread] = []

    def submit(self, function: Callable[[], _Result]) -> Future[_Result]:
        if len(self._threads) < self._count:
            thread = threading.Thread(target=self._serve, name="bnpfast", daemon=True)
            thread.start()
            self._threads.append(thread)
        future: Future[_Result] = Future()
        self._tasks.put((future, function))
        return future

    def _serve(self) -> None:
        while (task := self._tasks.get()) and not self._is_closed:
            future, function = task
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

    def close(self, *, wait: bool = False) -> None:
        """A thread that is still busy ends after its present task, and no other task is begun."""
        self._is_closed = True
        for _ in range(self._count):
            self._tasks.put(None)
        for thread in self._threads if wait else ():
            thread.join()


def interruptible(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that changes nothing, and runs none of the user's code.

    After Ctrl-C it runs on, until it ends or calls another such function.
    """

    @wraps(function)
    def waiting(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if threading.current_thread() is not threading.main_thread():  # which alone gets signals
            if (event := _abandoned.get(None)) and event.is_set():
                raise CancelledError
            return function(*arguments, **keywords)
        threads, context, event = Threads(1), copy_context(), threading.Event()
        context.run(_abandoned.set, event)
        try:
            future = threads.submit(partial(context.run, function, *arguments, **keywords))
            while not wait([future], POLL_SECONDS).done:
                pass
            threads.close(wait=True)  # no thread is left, so the caller may fork at once
            return future.result()
        finally:
            event.set()
            threads.close()

    return waiting
