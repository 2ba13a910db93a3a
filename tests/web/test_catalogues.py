"""If these fail, run `python -m parakh.web.catalogues` and translate what it lists."""

import re

import pytest

from parakh.descriptors.registry import FAMILIES
from parakh.detection.result import EXPLANATIONS, Reason, Verdict
from parakh.errors import ErrorCode
from parakh.report import wording
from parakh.report.languages import catalogue
from parakh.video.result import SYNC_EXPLANATIONS, SyncReason, SyncVerdict
from parakh.web.catalogues import TRANSLATED, read_catalogue, source_messages

SCRIPTS = {"hi": "[\u0900-\u0963]", "mr": "[\u0900-\u0963]", "pa": "[\u0a00-\u0a7f]"}
SCRIPTS["bn"] = "[\u0980-\u09ff]"
# A translation is trusted as markup, so it may hold none that its source does not.
SPECIAL = re.compile(r'%\(\w+\)s|[%<>&"]')


@pytest.fixture(scope="module")
def messages():
    return set(source_messages())


def test_every_code_has_words():
    assert set(wording.ERRORS) == set(ErrorCode)
    assert set(wording.VERDICTS) == set(Verdict)
    assert set(wording.SYNC_VERDICTS) == set(SyncVerdict)
    assert set(wording.FAMILIES) == {family.name for family in FAMILIES}
    assert set(EXPLANATIONS) == set(Reason)
    assert set(SYNC_EXPLANATIONS) == set(SyncReason)


@pytest.mark.parametrize("language", TRANSLATED)
def test_catalogue_is_complete_and_compiled(language, messages):
    written = {entry.id: entry.string for entry in read_catalogue(language) if entry.id}
    compiled = catalogue(language)
    assert set(written) == messages
    for message, translation in written.items():
        assert re.search(SCRIPTS[language], translation), message
        assert sorted(SPECIAL.findall(translation)) == sorted(SPECIAL.findall(message))
        assert compiled.gettext(message) == translation
