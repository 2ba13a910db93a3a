"""For developers: `python -m parakh.web.catalogues` brings the catalogues in step with the code.

New messages appear in each parakh.po with an empty translation. Fill those in and run it again.
The compiled parakh.mo files are committed, so that installing needs no build step.
"""

import io
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from parakh.detection.result import EXPLANATIONS
from parakh.files import write_bytes
from parakh.report.languages import DOMAIN, LANGUAGES, LOCALES, SOURCE_LANGUAGE
from parakh.video.result import SYNC_EXPLANATIONS

FOLDERS = (Path(__file__).parent, LOCALES.parent)
EXTRACTORS = [("**.py", "python"), ("templates/**.html", "jinja2.ext:babel_extract")]
TRANSLATED = [language for language in LANGUAGES if language != SOURCE_LANGUAGE]


def source_messages() -> list[str]:
    options = {"templates/**.html": {"silent": "false"}}
    found = [
        str(message)
        for folder in FOLDERS
        for _, _, message, _, _ in extract_from_dir(folder, EXTRACTORS, options)
    ]
    return list(dict.fromkeys([*found, *EXPLANATIONS.values(), *SYNC_EXPLANATIONS.values()]))


def po_path(language: str) -> Path:
    return LOCALES / language / "LC_MESSAGES" / f"{DOMAIN}.po"


def read_catalogue(language: str) -> Catalog:
    with po_path(language).open("rb") as file:
        return read_po(file)


def update(language: str, messages: list[str]) -> None:
    catalogue = read_catalogue(language)
    template = Catalog(creation_date=catalogue.creation_date)
    for message in messages:
        template.add(message)
    catalogue.update(template, no_fuzzy_matching=True)
    text, compiled = io.BytesIO(), io.BytesIO()
    write_po(text, catalogue, width=0, no_location=True, ignore_obsolete=True)
    write_mo(compiled, catalogue)
    write_bytes(po_path(language), text.getvalue())
    write_bytes(po_path(language).with_suffix(".mo"), compiled.getvalue())
    for entry in catalogue:
        if not entry.string:
            print(f"{language}: not translated: {entry.id}")


if __name__ == "__main__":
    for each in TRANSLATED:
        update(each, source_messages())
