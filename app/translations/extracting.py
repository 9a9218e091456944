"""Find every text that a person in the console can meet."""

import ast
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from babel.messages.extract import extract_from_file

APP = Path(__file__).parents[1]
# Where the sentences are from that reach a page. The rest speaks to operators and programs.
_FOR_PEOPLE = (
    *("api", "articles", "clients", "console", "documents", "importing", "ledger", "letters", "privacy"),
    *("replies", "reviews", "jobs/admin/control.py", "intake/files.py", "intake/uploads.py"),
    *("reading/doubts.py", "zendesk/messages.py", "deliveries/smtp.py", "fetching.py", "errors.py"),
)
_HEADINGS = "clients/exports/headings.py"
_FOR_OTHERS = (
    "api/description.py", "articles/asking.py", "articles/extractive.py",
    "documents/asking.py", "ledger/alerting.py",
    "replies/telling.py", "clients/exports/archive.py", _HEADINGS,
)  # fmt: skip
_NOT_SHOWN = ("description", "help", "summary")
_FIELD = re.compile(r"(?:\{0\})?[a-z_.]*(?:\{0\})?: (?=\S)")
_MARKED = re.compile(r'\bmarked\("([^"]+)"\)')
_SENTENCE = re.compile(r"[^\n]*[a-z] [^\n]*[.?](?: \{\d\})?")

Message = tuple[str | None, str]  # Its context, and its text.


def every() -> set[Message]:
    texts = {text for file in sorted(APP.rglob("*.html")) for text in _in_template(file)}
    texts |= {text for file in _sources() for text in _in_python(ast.parse(file.read_text("utf-8")))}
    texts |= {text for file in APP.rglob("*.py") for text in _MARKED.findall(file.read_text("utf-8"))}
    return {(None, text) for text in texts} | {("sheet", text) for text in _headings()}


def _headings() -> Iterator[str]:
    for node in ast.walk(ast.parse((APP / _HEADINGS).read_text("utf-8"))):
        if isinstance(node, ast.Dict):
            yield from ast.literal_eval(node).values()


def _in_template(file: Path) -> Iterator[str]:
    for _, text, _, _ in extract_from_file("jinja2.ext:babel_extract", file, options={"silent": "false"}):
        if isinstance(text, str):
            yield text


def _sources() -> Iterator[Path]:
    for place in (APP / one for one in _FOR_PEOPLE):
        files = sorted(place.rglob("*.py")) if place.is_dir() else [place]
        yield from (one for one in files if one.relative_to(APP).as_posix() not in _FOR_OTHERS)


def _in_python(node: ast.AST, *, is_a_message: bool = False) -> Iterator[str]:
    """Any sentence, and any words in a `raise`."""
    match node:
        case ast.Expr(value=ast.Constant()):  # a docstring
            return
        case ast.Call(func=ast.Attribute(attr="compile" | "execute")):  # a pattern, or SQL
            return
        case ast.keyword(arg=name) if name in _NOT_SHOWN:
            return
        case ast.Constant(value=str()) | ast.JoinedStr():
            text = _without_its_field(_form(node))
            words = re.findall(r"[A-Za-z]{2,}", text)
            if _SENTENCE.fullmatch(text) or (is_a_message and len(words) > 2 and " " in text):
                yield text
            return
    for child in ast.iter_child_nodes(node):
        yield from _in_python(child, is_a_message=is_a_message or isinstance(node, ast.Raise))


def _form(node: ast.Constant | ast.JoinedStr) -> str:
    places, parts = count(), node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(
        str(one.value) if isinstance(one, ast.Constant) else f"{{{next(places)}}}" for one in parts
    )


def _without_its_field(form: str) -> str:
    """The console shows the message beside that field, and not its name."""
    if not (field := _FIELD.match(form)):
        return form
    places = count()
    return re.sub(r"\{\d\}", lambda _: f"{{{next(places)}}}", form[field.end() :])
