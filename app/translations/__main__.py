"""Add the texts that the German catalogue lacks, for someone to translate, and drop those that are gone."""

from pathlib import Path

from babel.messages.pofile import read_po, write_po

from app.translations import LANGUAGES, extracting

# Without the dates and names that would change with every run.
_HEADER = 'msgid ""\nmsgstr ""\n"Language: {}\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'

used = extracting.every()
for language in LANGUAGES:
    path = Path(__file__).with_name(f"{language}.po")
    with path.open("rb") as source:
        catalogue = read_po(source)
    for gone in [one for one in catalogue if one.id and (one.context, one.id) not in used]:
        catalogue.delete(gone.id, gone.context)
    for context, text in sorted(used, key=str) if language != "en" else ():
        if not catalogue.get(text, context):
            catalogue.add(text, context=context)
    with path.open("wb") as target:
        target.write(_HEADER.format(language).encode())
        write_po(target, catalogue, width=0, no_location=True, omit_header=True, sort_output=True)
    print(f"{path.name}: {sum(not one.string for one in catalogue if one.id)} to translate")
