"""What the report and the page of diagnose share: layout, charts and formats."""

import jinja2
from markupsafe import Markup

from scoresql._present.kit import wording


def environment(folder: str) -> jinja2.Environment:
    """For the templates in that folder of `_present`, beside the kit's own."""
    loader = jinja2.ChoiceLoader(
        [jinja2.PackageLoader("scoresql._present", one) for one in (folder, "kit")]
    )
    made = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= wording.FILTERS
    made.globals["inlined"] = lambda name: Markup(loader.get_source(made, name)[0])
    return made
