"""Every text has its German, and no German is left over."""

import ast
import re
import tomllib
from collections import defaultdict
from pathlib import Path

import jinja2
from jinja2 import nodes

import app
from app.console.language import german

APP = Path(app.__file__).parent
CONSOLE = APP / "console"


def in_templates():
    trees = (jinja2.Environment().parse(file.read_text("utf-8")) for file in CONSOLE.rglob("*.html"))
    calls = (call for tree in trees for call in tree.find_all(nodes.Call))
    texts = (call.args[0] for call in calls if getattr(call.node, "name", None) == "_")
    return {text.value for text in texts if isinstance(text, nodes.Const)}


def in_python(files):
    """Sentences that reach a template as values, such as doubts and errors."""
    found = (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    return {node.value for node in found if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_every_text_in_a_template_has_a_german_one():
    assert "Sign in" in in_templates()
    assert in_templates() - german().keys() == set()


def test_no_german_text_is_unused():
    sentences = {text for text in in_python(APP.rglob("*.py")) if " " in text}

    assert german().keys() - in_templates() - in_python(CONSOLE.glob("*.py")) - sentences == set()


def test_a_german_text_has_the_placeholders_of_the_english():
    def placeholders(text):
        return set(re.findall(r"\{.*?\}", text))

    assert [
        english for english, text in german().items() if placeholders(english) != placeholders(text)
    ] == []


def test_no_two_files_translate_one_text_differently():
    translations = defaultdict(set)
    for file in (CONSOLE / "german").iterdir():
        for english, text in tomllib.loads(file.read_text("utf-8")).items():
            translations[english].add(text)

    assert {english: texts for english, texts in translations.items() if len(texts) > 1} == {}
