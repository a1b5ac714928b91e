"""Set up Jinja for the templates that ship with the package."""

from typing import Any

import jinja2


def environment(package: str, autoescape: bool = True, **options: Any) -> jinja2.Environment:
    """Return a strict environment for a package's templates/ folder. It escapes HTML by default."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=autoescape,
        **options,
    )
