"""The `tsrecon` command. Each module in `commands` is one subcommand."""

from tsrecon.cli.entry import build_parser, main
from tsrecon.cli.exit_status import COULD_NOT_RUN, EXIT_STATUS, FAIL, INCONCLUSIVE, PASS

__all__ = ["COULD_NOT_RUN", "EXIT_STATUS", "FAIL", "INCONCLUSIVE", "PASS", "build_parser", "main"]
