"""The entry point, which turns every ending into an exit code and a message."""

import json
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TextIO

from bnpfast._base.extras import how_to_install
from bnpfast._base.limits import LimitError
from bnpfast._base.text import printable
from bnpfast.cli.arguments import parse
from bnpfast.cli.outcomes import ADVICE, InputError, Status, cause_of

_NEEDED = ("duckdb", "matplotlib", "pandas", "python_calamine")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if arguments is None:
        arguments = sys.argv[1:]
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too cleans up
    try:
        options = parse(arguments)
        if not (missing := ", ".join(name for name in _NEEDED if find_spec(name) is None)):
            return _run(options)
        status = Status.FAILED
        message = f"the command needs {missing}; {how_to_install('cli')}"
    except (InputError, LimitError) as error:
        status, message = Status.BAD_INPUT, "; ".join([str(error), *_what_is_kept(error)])
    except (OSError, MemoryError, KeyboardInterrupt) as error:
        status = Status.INTERRUPTED if isinstance(error, KeyboardInterrupt) else Status.FAILED
        message = "; ".join([cause_of(error), *(_what_is_kept(error) or ["nothing was written"])])
    _write(sys.stderr, f"bnpfast: error: {message}")
    if "--json" in arguments:
        _write(sys.stdout, json.dumps({"status": str(status), "error": message}, indent=2))
    return status.value


def _what_is_kept(error: BaseException) -> list[str]:
    return getattr(error, "__notes__", [])


def _run(options: Namespace) -> int:
    from bnpfast.cli.command import run

    def say(message: str) -> None:
        if not options.quiet:
            _write(sys.stderr, message)

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: _write(sys.stderr, f"Warning: {message}")
        outcome = run(options, say)
    _write(sys.stdout, json.dumps(outcome.facts, indent=2) if options.json else outcome.text)
    say(f"The results are in {printable(options.out)}")
    for note in [*outcome.facts["notes"], *filter(None, [ADVICE.get(outcome.status)])]:
        _write(sys.stderr, note)
    return outcome.status.value


def _write(stream: TextIO | None, text: str) -> None:
    """No stream may end a run: not a closed or full one, nor one whose reader has gone."""
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):  # which is how `head` ends
            _write(sys.stderr, f"bnpfast: cannot print: {error.strerror}")
