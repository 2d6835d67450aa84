"""Stores the images and files that come with a Work or a message."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.db.models import QuerySet

from works.actor import Actor
from works.config.secrets import masker_for
from works.errors import WrongState
from works.evidence import artifacts
from works.models import ArtifactRef, Decision, Work
from works.models.base import new_id
from works.system.files import write_atomically

# The image types that models accept, by magic bytes: a provider rejects a whole prompt over one mislabelled image.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


def attach(work: Work, attachments: Sequence[Attachment], actor: Actor) -> list[ArtifactRef]:
    return [artifacts.index(work, _store(work, attachment), actor) for attachment in attachments]


def copy_attachments(source: Work, work: Work, actor: Actor) -> None:
    """Copy the attachments of `source` that `work` lacks, skipping any that is missing or was altered."""
    for each in attachments_of(source).exclude(digest__in=attachments_of(work).values("digest")):
        with suppress(WrongState), artifacts.open_verified(each) as file:
            attach(work, [Attachment(each.name, file.read())], actor)


def _store(work: Work, attachment: Attachment) -> artifacts.Stored:
    image = next((kind for kind, start in _IMAGES.items() if re.match(start, attachment.content, re.DOTALL)), "")
    name = re.sub(r"[^\w.-]+", "_", attachment.name)[-50:]
    path = work.folder.artifacts / f"attachment-{new_id()}-{name}"
    write_atomically(path, attachment.content if image else masker_for(work).binary(attachment.content))
    return artifacts.describe_file(work, artifacts.Kind.ATTACHMENT, path, image or "application/octet-stream")


def attachments_of(work: Work, messages: Iterable[Decision] | None = None) -> QuerySet[ArtifactRef]:
    """The Work's attachments, or only those that came with `messages`."""
    found = work.artifacts.filter(kind=ArtifactRef.Kind.ATTACHMENT).order_by("created_at")
    if messages is None:
        return found
    return found.filter(pk__in=[each for message in messages for each in message.data.get("attachments", ())])
