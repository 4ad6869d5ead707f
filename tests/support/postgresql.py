"""A throwaway PostgreSQL cluster on loopback, for the tests and the benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def program(name):
    """The path of a PostgreSQL program, or None. Debian keeps the server's off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda p: p.parts[4])
    return shutil.which(name) or (str(debian[-1]) if debian else None)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def cluster(*settings):
    """Gives the URL of a new server, and removes the server afterwards."""
    # The server refuses to run as root.
    owner = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    password, port = secrets.token_hex(8), free_port()
    with tempfile.TemporaryDirectory(prefix="scoresql-") as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)

        def run(name, *arguments):
            line = [program(name), "-D", "data", *arguments]
            subprocess.run(line, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb", "-NUpostgres", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale"
        )
        fixed = [f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        options = " ".join(f"-c {setting}" for setting in [*fixed, "fsync=off", *settings])
        run("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        try:
            yield f"postgresql+psycopg://postgres:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
