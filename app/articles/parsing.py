"""What reads a stranger's bytes. These run in the sandbox's child, which alone imports the parsers."""

from typing import Any

from app.articles.model import Content
from app.formats.text import decode

AGENT = "Sortroom"
LEAST_CHARACTERS = 200
MOST_CHARACTERS = 200_000
_TITLE_CHARACTERS = 300


def content(page: bytes, charset: str | None) -> Content | None:
    """None if the page has no article."""
    import trafilatura

    try:
        # A page that names no charset may be in any language, so trafilatura guesses it.
        tree = trafilatura.load_html(decode(page, charset) if charset else page)
        if tree is None:
            return None
        title = _title(tree, trafilatura.extract_metadata(tree, extensive=False).title or "")
        text = trafilatura.extract(tree, include_comments=False) or ""
    except (ValueError, RecursionError):
        return None
    return Content(title[:_TITLE_CHARACTERS], text[:MOST_CHARACTERS]) if _is_prose(text) else None


def permission(robots_txt: bytes, url: str) -> tuple[bool, float]:
    """Whether we may fetch the address, and the seconds that the site wants between two visits."""
    from protego import Protego

    rules = Protego.parse(decode(robots_txt))
    return rules.can_fetch(url, AGENT), rules.crawl_delay(AGENT) or 0


def _title(tree: Any, guess: str) -> str:
    """The guess may be the site's banner. The article's heading is one that the <title> repeats."""
    window = " ".join(tree.xpath("string(//title)").split())
    if guess and tree.xpath("//meta[@property='og:title']"):
        return guess
    headings = (" ".join(heading.text_content().split()) for heading in tree.xpath("//h1|//h2"))
    repeated = [title for title in (guess, *headings) if title and title in window]
    return max(repeated, key=len, default=guess or window)


def _is_prose(text: str) -> bool:
    """A menu or a list of links may be long too, but it ends no sentence and fills no line."""
    has_sentences = any(line.endswith((".", "!", "?", "。")) or len(line) > 150 for line in text.splitlines())
    return len(text) >= LEAST_CHARACTERS and has_sentences
