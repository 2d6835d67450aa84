import pytest

from agentbox.api.views.work.works import matching
from tests.support.samples.history import History
from works.models import Work

pytestmark = pytest.mark.django_db

EVERY_CASED = "".join(letter for letter in map(chr, range(0x20000)) if letter.lower() != letter.upper())
SPECIAL = "a.*[b] 100% (c|d) \\e_f ^$ {2}\n-#&~"
FOUND = [
    ("Überlange Zeilen", "überlang"),
    ("überlange Zeilen", "BERLANGE Z"),
    ("U\N{COMBINING DIAERESIS}berlang", "überlang"),
    ("Привет, мир", "пРИВЕТ"),
    ("ΟΔΟΣ", "οδος"),
    ("Maßstab", "MASSSTAB"),
    ("STRASSE", "straße"),
    ("İstanbul", "istanbul"),
    ("修复登录", "登录"),
    (SPECIAL, SPECIAL),
    (EVERY_CASED, EVERY_CASED),
    (" ".join(EVERY_CASED[:500]), " ".join(EVERY_CASED[:500]).upper()),
    (" ".join(EVERY_CASED[-500:]), " ".join(EVERY_CASED[-500:]).lower()),
    ("A \N{LATIN SMALL LIGATURE FI}le", "a file"),
]
NOT_FOUND = [("Überlang", "uberlang"), ("skis", "s.is"), ("skis", "s_is"), ("skis", "s%s"), ("Maße", "mase")]


def test_a_search_ignores_case_in_all_of_unicode(tmp_path):
    History(tmp_path).add("draft")

    def finds(text, words):
        Work.objects.update(objective=text)
        return Work.objects.filter(matching(words)).exists()

    assert [words for text, words in FOUND if not finds(text, words)] == []
    assert [words for text, words in NOT_FOUND if finds(text, words)] == []
