"""The command line. The library is imported inside each command, so that --help is quick."""

import sys
import warnings

from scoresql._cli import classes, export, metrics, report, tools
from scoresql._cli.app import app
from scoresql._cli.console import say
from scoresql._errors import ScoreSqlError, ScoreSqlWarning

__all__ = ["classes", "export", "main", "metrics", "report", "tools"]


def main() -> None:
    warnings.simplefilter("always", ScoreSqlWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        app(prog_name="scoresql")
    except (ScoreSqlError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
