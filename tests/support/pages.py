"""Reading a report without a browser."""

import html
import re


def text_of(file, section):
    """A section's words, without its SQL."""
    page = re.sub(
        r'<details class="sql">.*?</details>', "", file.read_text("utf-8"), flags=re.DOTALL
    )
    found = re.search(rf'<section id="{section}"[^>]*>(.*?)</section>', page, re.DOTALL)
    return found and " ".join(html.unescape(re.sub("<[^>]+>", " ", found[1])).split())


def status_of(file):
    return re.search(r'<section id="verdict" data-status="(\w+)"', file.read_text("utf-8"))[1]
