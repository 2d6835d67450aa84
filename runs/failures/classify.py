"""Classifies an agent's failure from its error messages, codes and stop reasons."""

import re
from datetime import datetime, timedelta

from runs.failures import Failure
from runs.failures.reset_times import reset_time
from works.vocabulary import FailureClass

AUTH_REQUIRED = -32000
# An outage that is announced to last longer than this is a quota, even if the provider also mentions its load.
LONGEST_OVERLOAD = timedelta(hours=1)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_FAMILY = "(?:opus|sonnet|haiku|fable|mythos)"
# How the agents' own messages begin when an allowance is used up. Each is followed by punctuation, or by nothing.
_AGENTS_QUOTA = (
    r"you(.ve| have)? (hit|reached|exceeded|exhausted) your [^.!?·\n]{0,40}?(limit|quota|budget|capacity|spend cap)"
    r"( for [\w.:/ -]{1,40}| on this model| set (in|by) [\w ]{1,40})?",
    r"(you(.re| are)|your (org|workspace) is) out of (quota|credits|(extra )?usage( credits)?)",
    r"your seat type doesn.t include (extra )?usage( credits)?|your usage allocation has been disabled by your admin",
    r"your group.s usage limit is set to \$0|this service is disabled for your org",
    rf"{_FAMILY}( [\d.]+)? requires usage credits|usage credits required for 1M context",
    r"(your )?credit balance (is )?too low( to access the Anthropic API)?|billing or credits exhausted",
    r"free usage exceeded|to use Codex with your ChatGPT plan, upgrade to Plus",
)
_LIMIT_REACHED = (
    r"(claude (ai )?|nous portal |codex provider |[\w-]+ (?=usage limit))?"
    rf"((usage|rate|session|daily|weekly|monthly|\d+.hour|{_FAMILY}( weekly)?) limit|quota) "
    r"(reached|exceeded|exhausted|active)"
)
_AGENTS_OVERLOAD = (
    r"server is temporarily limiting requests|repeated 529 overloaded errors",
    r"(selected model|the API) is at capacity|policy-restricted capacity is unavailable",
    r"no capacity available for model \S+ on the server|(provider|the model) is overloaded|server overloaded",
    rf"{_FAMILY} is experiencing high load|we(.re| are) currently experiencing high demand( for \S+)?",
)
_AGENTS_SIGN_IN = (
    r"(not logged in|login expired|invalid API key|OAuth token revoked) (?=· )",
    r"failed to authenticate(?=: |\. API Error)",
    r"your access token could not be refreshed( because [\w ]+)?",
)

# Phrases rather than words, since an agent's own errors quote paths such as billing/ or auth.js:429.
_USED_UP = _any_of(
    *_AGENTS_QUOTA,
    r"(?<!not your )(usage|session|weekly|monthly|daily|spend(ing)?).?(limit|cap\b)|\d.hour limit",
    r"(?<!disk )quota (was |has been )?(exceeded|exhausted|reached)",
    r"(insufficient|your( current)?|out of).(quota|credits)|QUOTA_EXHAUSTED",
    r"credit balance|credits exhausted|billing_error|insufficient.?(balance|funds)|payment required",
)
# Providers also answer with these when they are short of capacity.
_THROTTLED = _any_of(
    r"(?<![\w./-])(?<!\w:)(429|402)\b",
    r"\brate.?limit(_error|_?exceeded|ed\b| reached| exceeded| active|\")|exceed .{0,30}rate limit",
    r"too many requests|resource.?(has been )?exhausted",
    rf"{_FAMILY} limit",
)
_ONE_MODEL = _any_of(
    r"\b(on|for) this model\b|switch (to another |to a different )?models?\b|/model to switch|per.?model\b",
    r"limit (reached|exceeded) for (?!org|user|team|key|project|account)(model\b|[\w./]{1,40}-[\w.-]{0,40}\d|o\d\b)",
    r"\bmodel: ?[\w./-]{0,60}\d",
    r"usage credits required for 1M context",
)
_FAMILY_LIMIT = re.compile(rf"\b({_FAMILY})(?: [\d.]+)?(?: weekly)? (?:limit|requires usage credits)", re.IGNORECASE)
_SIGN_IN = _any_of(
    r"(?<![\w./-])(?<!\w:)40[13]\b",
    r"\bunauthori[sz]ed\b|\bunauthenticated\b|authentication.(required|failed|error|fails)|\bapi.key\b",
    r"not (logged|signed) in|(log|sign) ?in again|run /login|login expired|failed to authenticate",
    r"re-?(authenticate|login)\b|\binvalid_(grant|rapt)\b|oauth_org_not_allowed",
    r"token.{0,30}(expired|revoked|could not be refreshed|refresh failed)|no refresh token",
)
_OVERLOAD = _any_of(
    *_AGENTS_OVERLOAD,
    r"overloaded|high (demand|load)|\b(at|no|over) capacity|capacity.(exhausted|exceeded|issue)",
    r"not your usage limit|rate.limited upstream",
)
# These say only that the answer did not arrive. Their text may go on to give a better reason.
_NO_ANSWER = _any_of(
    r"stream disconnected|service.unavailable|bad gateway|gateway time.?out|request timed out",
    r"\b(HTTP|status|error|code)\W{0,3}(50[234]|529)\b",
    r"(connection (closed|lost)|server error) mid-response|socket hang up|socket connection was closed|ECONNRESET",
)
# In the words of Claude, Codex, OpenCode and Hermes.
_AGENTS_OVERFLOW = (
    r"prompt is too long|autocompact is thrashing",
    r"(codex )?ran out of room in the model.s context window",
    r"(session|conversation history) too large to compact",
    r"context overflow and auto-compaction is disabled",
    r"context length exceeded|request payload too large|(first )?response truncated due to output length limit",
)
_OVERFLOW = _any_of(
    *_AGENTS_OVERFLOW,
    r"ran out of room|too large to compact|context.?(length|window).?exceeded|ContextOverflowError",
    # A provider's own words, where the agent passes them on.
    r"maximum context length|exceeds? the (available )?context (window|size)|input token count.{0,30}exceeds",
)
_OVERFLOW_NOTICE = _any_of(rf"\W*((API )?error\W+(\d+\W+)?)?({'|'.join(_AGENTS_OVERFLOW)}) ?([^\w\s]|$)")
_PROVIDER = _any_of(
    r"\b(HTTP|status|error)\W{0,3}[45]\d\d\b|server.?error|api.?error|api call failed",
    r"model.{0,40}not.?found|connection error|unable to connect|fetch failed",
)
# How a provider's notice begins. Prose about rate limits runs on after these words, or starts otherwise.
_NOTICE = _any_of(
    rf"[^\w\"'`“]*((API )?error\W+)?({'|'.join((*_AGENTS_QUOTA, _LIMIT_REACHED, *_AGENTS_OVERLOAD, *_AGENTS_SIGN_IN))})"
    r" ?([^\w\s]|$)",
    r"\W*(error\W+)?((usage|rate) limit|quota) (reached|exceeded) for ",
    r"\W*(API Error: (Request rejected \()?|HTTP (?=\d+:)|unexpected status )(40[12]|429|5\d\d)\b",
    r"\W*(error\W+)?(429 )?too many requests ?([^\w\s]|$)",
    r"\W*(error\W+)?(exceeded retry limit, last status: \d|API call failed after \d+ retries: )",
    r"\W*(error\W+)?stream disconnected before completion(:|$)",
)
LONGEST_NOTICE = 500


def provider_failure(text: str, now: datetime) -> Failure:
    """Classify text that is known to be the provider's error."""
    text = text.strip()[:2000]
    if _OVERFLOW.search(text):
        return Failure(FailureClass.PROVIDER, text, "context")
    is_used_up, resets_at = _USED_UP.search(text), reset_time(text, now)
    if _OVERLOAD.search(text) and not is_used_up and not (resets_at and resets_at > now + LONGEST_OVERLOAD):
        return Failure(FailureClass.PROVIDER, text, "overload")
    if is_used_up or _THROTTLED.search(text):
        family = match[1].lower() if (match := _FAMILY_LIMIT.search(text)) else ""
        one_model = bool(family or _ONE_MODEL.search(text))
        return Failure(FailureClass.PROVIDER, text, "quota", resets_at, one_model, family)
    if _SIGN_IN.search(text):
        return Failure(FailureClass.PROVIDER, text, "sign_in")
    return Failure(FailureClass.PROVIDER, text, "overload" if _OVERLOAD.search(text) or _NO_ANSWER.search(text) else "")


def classify_error(code: int, text: str, now: datetime) -> Failure:
    """Classify the error with which the agent answered a request."""
    failure = provider_failure(f"HTTP {code}: {text}" if 400 <= code < 600 else text, now)
    if code == AUTH_REQUIRED and not failure.cause:
        return Failure(FailureClass.PROVIDER, failure.detail, "sign_in")
    if failure.cause or _PROVIDER.search(failure.detail):
        return failure
    return Failure(FailureClass.INFRASTRUCTURE, f"The agent answered with an error: {text[:2000]}")


def classify_notice(text: str, now: datetime) -> Failure | None:
    """Detect a provider's error in the last words of a turn that ended normally, but without a report."""
    text = text.strip()
    is_notice = len(text) <= LONGEST_NOTICE and (_NOTICE.match(text) or _OVERFLOW_NOTICE.match(text))
    return provider_failure(text, now) if is_notice else None


def classify_stop(stop_reason: str, last_words: str) -> Failure | None:
    """Classify ACP's stop reason for a turn that has no report."""
    if stop_reason == "refusal":
        return Failure(FailureClass.PROVIDER, last_words.strip()[-LONGEST_NOTICE:] or "It gave no reason.", "refusal")
    limit = {"max_tokens": "tokens", "max_turn_requests": "model calls in one turn"}.get(stop_reason)
    return Failure(FailureClass.PROVIDER, f"The agent reached its limit of {limit}.", "context") if limit else None
