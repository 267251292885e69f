"""Parse the command line and run its subcommand. Any error ends as one sentence and an exit status."""

import argparse
import atexit
import gc
import os
import pkgutil
import re
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from tsrecon import __version__
from tsrecon.cli import commands
from tsrecon.cli.exit_status import COULD_NOT_RUN
from tsrecon.cli.terminal import printable
from tsrecon.errors import TsreconError
from tsrecon.feeds.secrets import masked


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes the words that it cannot place, and an address among them may hold a secret."""
        super().error(re.sub(r"://.*", "://…", message, flags=re.DOTALL))


def build_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = _Parser(prog="tsrecon", description="Reconcile market-data vendors' timestamps, exactly.")
    parser.add_argument("--version", action="version", version=f"tsrecon {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        about = module.__doc__ or ""
        command = subparsers.add_parser(found.name, help=about.splitlines()[0], description=about, allow_abbrev=False)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser, dict(subparsers.choices)


def main(argv: Sequence[str] | None = None) -> int:
    # No audit does linear algebra worth a thread pool, and starting one costs time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading numba makes many objects and no garbage; searching them, then and at exit, is a tenth of a large audit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Imported only now, since it brings in NumPy, which reads the variable above as it loads.
        from tsrecon.settings.places import using_data_dir

        args = _parse(list(sys.argv[1:] if argv is None else argv))
        with _unwinding_on_signals(), _plain_warnings(), using_data_dir(vars(args).get("data_dir")):
            return args.run(args)
    except TsreconError as error:
        print(f"tsrecon: {printable(error.message)}", file=sys.stderr)
    except _Stopped as stopped:
        print("tsrecon: stopped.", file=sys.stderr)
        return 128 + stopped.args[0]
    except KeyboardInterrupt:
        print("tsrecon: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"tsrecon: {printable(str(error.filename or 'the system'))}: {error.strerror or error}.", file=sys.stderr)
    except SystemExit:
        raise
    except BaseException as error:
        # Left to Python, a crash would exit 1, which means that the feeds failed. A library's panic is no `Exception`.
        print(f"tsrecon: {printable(_crash_in_words(error))}", file=sys.stderr)
    return COULD_NOT_RUN


def _crash_in_words(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "the machine ran out of memory. Give --memory a lower budget, or audit fewer files at once."
    package = Path(__file__).parent.parent
    own = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).is_relative_to(package)]
    place = f"{Path(own[-1].filename).relative_to(package.parent).as_posix()}, line {own[-1].lineno}"
    reason = masked(str(error).strip().partition("\n")[0])
    return (
        f"a fault in tsrecon {__version__} stopped it, and nothing is known of the feeds. Report this: "
        f"{type(error).__name__} in {place}: {reason}"
    )


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"tsrecon: {printable(str(message))}", file=sys.stderr)
        yield


class _Stopped(KeyboardInterrupt):
    """A signal, by its number, asked the process to end."""


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """End as Ctrl-C does, so that half-written files are removed. A signal that is ignored, as by nohup, stays so."""

    def stop(number: int, _frame: object) -> None:
        raise _Stopped(number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _parse(words: list[str]) -> argparse.Namespace:
    parser, subcommands = build_parser()
    # argparse would take the offset in `--zone -05:00` for an option.
    for position in reversed(range(len(words) - 1)):
        if words[position] == "--zone":
            words[position : position + 2] = [f"--zone={words[position + 1]}"]
    if words and words[0] in subcommands:
        return subcommands[words[0]].parse_intermixed_args(words[1:])
    return parser.parse_args(words)
