"""Runs as one HTML page that needs no network. Importing this needs no plotly.

The words and tables are written here. `page.js` draws the charts from `page_data`.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from string import Template

from minicondor.errors import UserError
from minicondor.version import __version__

from .dags import dag_sections
from .figures import Run
from .narrative import overview
from .page_data import page_data
from .section import Alarming, Section
from .tables import tables
from .verdict import verdict

_MOST_CLASSES = 12


def check_page(path: str) -> None:
    """Raise UserError if no page can be written to `path`, before a long run is wasted."""
    if not path.lower().endswith((".html", ".htm")):
        raise UserError(f"--report writes a web page: end the name {path!r} with .html")
    if not find_spec("plotly"):
        raise UserError("--report needs plotly: install the report extra, or `pip install plotly`")


def write_page(
    path: str,
    name: str,
    changes: Sequence[str],
    preface: Section | None,
    runs: Sequence[Run],
    warnings: Iterable[str],
) -> None:
    """`changes` are those that every run but the present has."""
    from plotly.offline import get_plotlyjs

    scripts = [get_plotlyjs(), _shipped("page.js")]
    data = json.dumps(page_data(runs), separators=(",", ":")).encode()
    about = [overview(runs[0].report), *([f"Changed: {'; '.join(changes)}"] if changes else [])]
    noted = dict.fromkeys(warnings)
    text = Template(_shipped("page.html")).substitute(
        name=escape(name),
        version=__version__,
        hashes=" ".join(map(_hash, scripts)),
        style=_shipped("page.css"),
        about="".join(_element("p", line) for line in about),
        opening="".join(_section(each, "h2") for each in (preface, verdict(runs)) if each),
        heading="Comparison" if len(runs) > 1 else "Results",
        layout="columns" if len(runs) == 2 else "side-by-side",
        tables="".join(
            _section(each, "h3")
            for each in (
                *tables(runs, _MOST_CLASSES),
                *dag_sections(runs[0].report.dags if len(runs) == 1 else []),
            )
        ),
        warnings=_section(Section("Warnings", list(noted)), "h2") if noted else "",
        data=base64.b64encode(gzip.compress(data, 6, mtime=0)).decode(),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)


def _shipped(name: str) -> str:
    return files("minicondor.report").joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """The page's security policy lets only the scripts with these hashes run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _section(section: Section, heading: str) -> str:
    parts = [_element(heading, section.title), *(_element("p", s) for s in section.sentences)]
    if section.table:
        headings, *rows = section.table
        lines = [_row("th", headings), *(_row("td", row) for row in rows)]
        parts.append(f'<div class="scroll"><table>{"".join(lines)}</table></div>')
    return f"<section>{''.join(parts)}</section>\n"


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"


def _element(tag: str, text: str) -> str:
    look = ' class="alarming"' if isinstance(text, Alarming) else ""
    return f"<{tag}{look}>{escape(text)}</{tag}>"
