"""The languages that Parakh speaks, through gettext catalogues in locales/."""

import gettext
from pathlib import Path

LANGUAGES = {"en": "English", "hi": "हिन्दी", "mr": "मराठी", "pa": "ਪੰਜਾਬੀ", "bn": "বাংলা"}
SOURCE_LANGUAGE = "en"
LOCALES = Path(__file__).with_name("locales")
DOMAIN = "parakh"


def catalogue(language: str) -> gettext.NullTranslations:
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    return gettext.translation(DOMAIN, LOCALES, [language])


def N_(message: str) -> str:
    """Marks text for the catalogues; a template translates it when the language is known."""
    return message
