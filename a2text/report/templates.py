"""Filling in the HTML templates. Every value is escaped unless a template marks it safe."""

from typing import Any

import jinja2


def render(template: str, **values: Any) -> bytes:
    """The content of the page that ``template`` makes of these ``values``."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("a2text.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template(template).render(**values).encode(errors="replace")
