"""Self-contained HTML pages. Each template extends `page.html`, and whatever fills it is escaped."""

from __future__ import annotations

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render(template: Path, **values: object) -> str:
    loader = FileSystemLoader([template.parent, Path(__file__).parent])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return templates.get_template(template.name).render(values)
