"""Recognises credentials in text by their form, offline, with the detectors of detect-secrets."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from works.masking import Masker

if TYPE_CHECKING:
    from detect_secrets.plugins.base import RegexBasedDetector

# Every credential has a random-looking run like this. The detectors are far slower, so they get only the text near it.
_RANDOM_RUN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{10})(?:[A-Za-z]*+[0-9]|[A-Z]{20}|(?:[a-z]*+[A-Z]++){6})")
_CONTEXT = 300
# Each value that a masker remembers slows the masking of streams.
_MAX_REMEMBERED = 200
_REST_OF_TOKEN = re.compile(r"[\w-]*")
_PLACEHOLDER = re.compile(r"(?i)x{6}|0{8}|your|placeholder|changeme|[$<{*]")
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-+(.{0,10000}?)(?:-+ ?END |\Z)", re.DOTALL)
# A line of a key. A match never starts at a plus sign, which may be a diff's prefix, or inside an escaped line break.
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9/][A-Za-z0-9+/=]{23,}")
# detect-secrets has no keyword for a token. A lexer's or a page's token is no credential.
_NAMED_TOKEN = re.compile(
    r"(?:(?:(?i:(?:\b|api|auth|access|bot|refresh|secret)_?token)|_TOKEN)[\"']? *:?[:=] *[\"']?|\bBearer )"
    r"(?!0x)([\w+/=-]+)"
)
# Keys that detect-secrets lacks, above all those of the model providers.
_OTHER_FORMS = {
    "Anthropic API Key": r"sk-ant-[\w-]{24,}",
    "OpenAI or OpenRouter API Key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    "Google API Key": r"AIza[\w-]{35}",
    "Hugging Face Token": r"hf_[A-Za-z0-9]{34}",
    "GitHub Token": r"github_pat_\w{40,}",
    "GitLab Token": r"glpat-[\w-]{20,}",
    "PyPI Token": r"pypi-AgE[\w-]{50,}",
    "Azure Storage Key": r"AccountKey=([A-Za-z0-9+/]{86}==)",
}


@cache
def _forms() -> list[tuple[str, re.Pattern[str]]]:
    # Imported on first use, since it loads `requests`, which would slow every start.
    from detect_secrets.plugins import (
        artifactory,
        aws,
        discord,
        github_token,
        jwt,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
    )

    detectors: list[RegexBasedDetector] = [
        artifactory.ArtifactoryDetector(),
        aws.AWSKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        jwt.JwtTokenDetector(),
        mailchimp.MailchimpDetector(),
        npm.NpmDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
    ]
    theirs = [(detector.secret_type, form) for detector in detectors for form in detector.denylist]
    return [*theirs, *((kind, re.compile(form)) for kind, form in _OTHER_FORMS.items())]


def credentials_in(text: str) -> dict[str, str]:
    """The kind of each credential in `text`, by its value. Each line of a private key is a value."""
    found = {
        line: "Private Key"
        for key in (_PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ())
        for line in _KEY_LINE.findall(key[1])
        if _looks_random(line)
    }
    for start, end in _suspect_spans(text):
        for value, kind in (*_by_form(text, start, end), *_by_name(text[start:end])):
            if not _PLACEHOLDER.search(value):
                found.setdefault(value, kind)
    return found


def _suspect_spans(text: str) -> Iterator[tuple[int, int]]:
    """The lines that have a random run, or of a very long line the parts around such runs."""
    covered = 0
    for run in _RANDOM_RUN.finditer(text):
        if (at := run.start()) >= covered:
            start = max(at - _CONTEXT, text.rfind("\n", max(0, at - _CONTEXT), at) + 1)
            line_end = text.find("\n", at, at + 3 * _CONTEXT)
            yield start, line_end if line_end >= 0 else at + 3 * _CONTEXT
            covered = line_end if line_end >= 0 else at + _CONTEXT


def _by_form(text: str, start: int, end: int) -> Iterator[tuple[str, str]]:
    for kind, form in _forms():
        for match in form.finditer(text, start, end):
            # A group holds either the value or only its prefix.
            group = match.lastindex if match.lastindex and len(match[match.lastindex]) > 10 else 0
            value = match[group].strip('=:" \t\r\n')
            first = text.index(value, match.start(group))
            # In the middle of a hash or of encoded data, a prefix occurs by chance.
            if not re.fullmatch(r"[^\\][\w+]", text[max(0, first - 2) : first].replace("\n+", "")):
                rest = _REST_OF_TOKEN.match(text, first + len(value))
                yield value + (rest[0] if rest else ""), kind


def _by_name(line: str) -> Iterator[tuple[str, str]]:
    """Secrets known only by their context, as in `password = ...`. They must look random, as words are examples."""
    from detect_secrets.plugins import basic_auth, keyword

    if "://" in line:
        for value in basic_auth.BasicAuthDetector().analyze_string(line):
            if _looks_random(value, least=12):
                yield value, "Password in a URL"
    if re.search(r"(?i)key|pass|pwd|secret", line):
        for rules in (keyword.QUOTES_REQUIRED_DENYLIST_REGEX_TO_GROUP, keyword.CONFIG_DENYLIST_REGEX_TO_GROUP):
            for value in keyword.KeywordDetector().analyze_string(line.rstrip(), rules):
                if re.fullmatch(r"[\w+/=-]+", value) and _looks_random(value):
                    yield value, "Password or Key"
    yield from ((value, "Token") for value in _NAMED_TOKEN.findall(line) if _looks_random(value))


def _looks_random(value: str, least: int = 20) -> bool:
    """Whether letters and digits alternate more often than they do in a name, such as `testSecret123`."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", value)
    return len(value) >= least and len(pieces) >= len(value) / 3.2 and any(map(str.isdigit, pieces))


class RecognisingMasker(Masker):
    """Also masks each credential that it recognises, and from then on masks that value wherever it appears."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        super().__init__(secrets)
        self._given = self.secrets

    def learn(self, secrets: Iterable[str]) -> None:
        super().__init__([*self.secrets, *secrets])

    def known_only(self) -> Masker:
        """A masker for the configured secrets only. In a prompt, a person may give an agent a key on purpose."""
        return Masker(self._given)

    def text(self, text: str) -> str:
        if not (new := credentials_in(text).keys() - self.secrets):
            return super().text(text)
        if len(self.secrets) + len(new) > _MAX_REMEMBERED:
            return self.including(new).text(text)
        self.learn(new)
        return super().text(text)
