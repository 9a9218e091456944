"""Text in the reader's language, from the gettext catalogues in this folder.

English is written in the code. `de.po` has all of it in German, and `en.po` plainer words for the few
messages that speak to a program. `python -m app.translations` brings both up to date.

An error is raised, stored and sent as a finished English sentence, since programs read those. So one that has
values in it is looked up by its form, such as "This review was resolved by {0}."
"""

import io
import re
from functools import cache
from importlib.resources import files
from typing import Literal

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations

Language = Literal["en", "de"]
LANGUAGES: tuple[Language, ...] = ("en", "de")

VALUE = re.compile(r"\{(\d)\}")
_LONGEST_SEARCHED = 2000


class Catalogue:
    def __init__(self, language: Language) -> None:
        with (files(__name__) / f"{language}.po").open("rb") as source:
            messages = read_po(source)
        compiled = io.BytesIO()
        write_mo(compiled, messages)
        compiled.seek(0)
        self._translations = Translations(compiled)
        forms = [
            one.id for one in messages if isinstance(one.id, str) and one.string and VALUE.search(one.id)
        ]
        self._forms = sorted(forms, key=len, reverse=True)  # The most telling first.

    def text(self, english: str) -> str:
        """What has no translation, such as a person's own words, stays as it is."""
        if not english or (translated := self._translations.gettext(english)) != english:
            return english and translated
        for form in self._forms if len(english) < _LONGEST_SEARCHED else ():
            if found := _pattern(form).fullmatch(english):
                return self._filled_in(form, found.groups())
        return english

    def heading(self, english: str) -> str:
        """In an exported sheet, which has less room than a page."""
        return str(self._translations.pgettext("sheet", english))

    def _filled_in(self, form: str, values: tuple[str, ...]) -> str:
        """A value may be a sentence itself. A name that is also a word of the console must stay."""
        shown = [self.text(one) if one.endswith(".") else one for one in values]
        return VALUE.sub(lambda place: shown[int(place[1])], self._translations.gettext(form))


@cache
def catalogue(language: Language) -> Catalogue:
    return Catalogue(language)


@cache
def _pattern(form: str) -> re.Pattern[str]:
    return re.compile("(.*?)".join(map(re.escape, VALUE.split(form)[::2])))


def marked(english: str) -> str:
    """Puts a text that is no sentence into the catalogues. It is translated where it is shown."""
    return english
