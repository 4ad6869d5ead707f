"""Runs the examples that the README and the docs show, and compares their output."""

import re

import pytest

from tests.support import manual, reference
from tests.support.needs import ROOT

each_page = pytest.mark.parametrize(
    "page", manual.PAGES, ids=lambda page: str(page.relative_to(ROOT))
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    manual.make_files(made := tmp_path_factory.mktemp("docs"))
    return made


@pytest.mark.slow
@each_page
def test_examples_print_what_the_page_shows(page, folder, postgresql_url):
    with manual.database(postgresql_url, folder) as url:
        assert manual.with_output(page, folder, url) == page.read_text("utf-8"), (
            "Run `make docs-output`."
        )


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    for path, text in reference.texts().items():
        assert path.read_text("utf-8") == text, "Run `make docs-output`."
