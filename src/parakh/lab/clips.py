"""A labelled clip, and the spellings that lists use for its fields."""

import re
from dataclasses import dataclass
from functools import cache

INDIC = ("hi", "mr", "pa", "bn")
LABELS = {"real": "real", "bonafide": "real", "bona-fide": "real", "fake": "fake", "spoof": "fake"}
OTHER_NAMES = {"bengali": "bn", "panjabi": "pa"}  # than those of Unicode's CLDR
MAKERS = {  # by generator
    "elevenlabs": "ElevenLabs",
    "openai": "OpenAI",
    "gemini": "Google",
    "google-cloud": "Google",
    "gtts": "Google",
    "azure": "Microsoft",
    "edge": "Microsoft",
    "polly": "Amazon",
    "inworld": "Inworld",
    "minimax": "MiniMax",
}


@dataclass(frozen=True, slots=True)
class Clip:
    path: str
    label: str
    language: str = ""
    generator: str = ""
    family: str = ""
    speaker: str = ""
    source: str = ""
    origin: str = ""  # the data set that it was first published in

    @property
    def is_fake(self) -> bool:
        return self.label == "fake"

    @property
    def maker(self) -> str | None:
        return MAKERS.get(self.generator.lower())

    @property
    def group(self) -> str:
        """Clips of one group are not independent: split and resample by group."""
        return self.source or self.speaker or self.path


@cache
def language_code(text: str) -> str:
    """`hi` for `hi-IN`, `hin`, `Hindi` and `हिन्दी`. What is not known stays, in lower case."""
    text = text.lower()
    if len(text) <= 2:
        return text
    codes = _language_codes()
    return codes.get(text) or codes.get(re.split("[-_ (]", text)[0], text)


@cache
def _language_codes() -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global

    names = {code: name for code, name in Locale("en").languages.items() if code.isalpha()}
    aliases = {old: new for old, new in get_global("language_aliases").items() if new in names}
    native = {str(Locale(code).language_name): code for code in INDIC}
    english = {name.lower(): code for code, name in names.items()}
    return english | aliases | {code: code for code in names} | native | OTHER_NAMES
