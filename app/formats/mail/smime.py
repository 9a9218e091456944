"""S/MIME's opaque wrapping. The signature is taken off and not checked."""

from asn1crypto.cms import ContentInfo

from app.formats.mail import mime, parts
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.opener import Opener


def read(data: bytes, name: str, opener: Opener) -> Found:
    wrapping = ContentInfo.load(data)
    kind = wrapping["content_type"].native
    if kind != "signed_data":
        raise Unreadable(
            Unread.ENCRYPTED if "enveloped" in kind or "encrypted" in kind else Unread.UNSUPPORTED
        )
    signed = wrapping["content"]["encap_content_info"]["content"].native
    if not signed:  # The signature alone, of something that travels beside it.
        return [Document(name, decorative=True)]
    inner = parts.parse(signed)
    if "content-type" not in inner.head:
        return opener.open(signed, name)
    contents = mime.Contents(opener)
    contents.collect(inner)
    return contents.unwrapped()
