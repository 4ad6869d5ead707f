"""Writing a file so that it is replaced whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from uuid import uuid4

from scoresql._model.errors import ScoreSqlError


def output_file(path: Any, *endings: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ScoreSqlError(f"`path` must name the file to write, not {path!r}.")
    file = Path(path).expanduser()
    if file.suffix.lower() not in endings:
        raise ScoreSqlError(f"{file} must end in {' or '.join(endings)}.")
    if not file.parent.is_dir():
        raise ScoreSqlError(f"The folder {file.parent} does not exist. Create it first.")
    return file


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced before all have been written beside their places."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, content in contents.items():
            file = path.resolve()
            drafts[file] = draft = file.with_name(f".scoresql-{uuid4().hex}")
            cleanup.callback(draft.unlink, missing_ok=True)
            try:
                with draft.open("xb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
            except OSError as error:
                message = f"{path} cannot be written: {error.strerror}. No file was changed."
                raise ScoreSqlError(message) from None
            if file.exists():
                shutil.copymode(file, draft)
        for file, draft in drafts.items():
            draft.replace(file)
