"""Fills in a page. Every value is escaped, and a name that the page lacks is an error."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2


def render(template: Path, view: Mapping[str, Any], **filters: Any) -> str:
    loader = jinja2.FileSystemLoader(template.parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= filters
    return environment.get_template(template.name).render(view)
