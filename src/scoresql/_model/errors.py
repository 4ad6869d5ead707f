import inspect
import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

EXAMPLE_URL = "postgresql://user:password@host:5432/database"


class ScoreSqlError(Exception):
    """The base of every error that scoresql raises."""

    def __init__(self, message: object = "", *, option: str | None = None) -> None:
        # A message may quote what the user gave, and that may be a URL in the wrong place.
        self._complaint = _redacted(str(message))
        # The argument that the message is about. The message then follows that argument's name.
        self.option = option
        super().__init__(self._worded(f"`{option}`"))

    def _worded(self, name: str) -> str:
        """The message, for a user who knows the option by this name."""
        return f"{name} {self._complaint}" if self.option else self._complaint


class NoRowsError(ScoreSqlError):
    """The source has no rows, or none that its filters keep."""


class TooManyRowsError(ScoreSqlError):
    """A result would be too long to fetch."""


class NoLabelsError(ScoreSqlError):
    """There are rows, but none has a label yet."""


class RepeatedKeysError(ScoreSqlError):
    """The table of labels has a key twice."""


class AbsentValueError(ScoreSqlError):
    """No row has the values that an option names."""

    def __init__(self, values: list[object], message: str) -> None:
        super().__init__(message)
        self.values = values


class ExtremeWeightsError(ScoreSqlError):
    """The weights are too large or small for an interval."""


class ScoreSqlWarning(UserWarning):
    """Rows were left out, or a value is undefined."""


def warn_caller(message: str) -> None:
    """The warning names the first line outside scoresql, however deep it arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "scoresql":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScoreSqlWarning, stacklevel=level)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Choose from: {', '.join(list(by_lower_case.values())[:30])}."


def holds_password(text: str) -> bool:
    """Is it a URL with a secret, also after a Path has merged its slashes?"""
    return bool(re.match(r"\s*[\w+]+:[/\\].*(:.*@|(password|pwd|token)=)", text, re.I | re.DOTALL))


def _redacted(message: str) -> str:
    def hidden(part: str) -> str:
        part = re.sub(r"(\w:/+[^\s:/]*:).*@", r"\1***@", part, flags=re.DOTALL)
        return re.sub(r"(?i)([?&;]\w*(?:password|pwd|token)=)[^\s&;]+", r"\1***", part)

    return EXAMPLE_URL.join(map(hidden, message.split(EXAMPLE_URL)))
