import subprocess
import sys
import tarfile
import zipfile

from tests.support.needs import ROOT


def build(kind, source, out):
    line = [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", out]
    subprocess.run(line, cwd=source, check=True, capture_output=True)
    [built] = out.iterdir()
    return built


def test_a_wheel_made_from_the_sdist_runs_the_demo_elsewhere(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "scoresql/py.typed" in wheel.namelist()
    program = "import scoresql._cli as cli; print(cli.__file__); cli.main()"
    output = subprocess.check_output(
        [sys.executable, "-c", program, "demo"], cwd=tmp_path / "site", text=True
    )
    assert output.startswith(str(tmp_path / "site"))
    assert "Lift by decile" in output


def test_importing_loads_no_driver_or_frame_library():
    program = "import sys, scoresql._cli; print(*sys.modules); scoresql.Scores; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    for_help, for_library = (set(line.split()) for line in output.splitlines())
    assert not for_help & {"sqlalchemy", "jinja2"}
    assert not for_library & {"duckdb", "psycopg", "oracledb", "pyspark", "matplotlib", "pandas"}
