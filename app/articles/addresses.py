"""One spelling for each article's address, and one domain for each publisher."""

import re

import httpx2

from app.errors import BadInput
from app.fetching import Refused, web_address

MAX_LENGTH = 2000

_TRACKING = re.compile(
    r"(utm|mtm|pk|hsa|mc)_\w+|(fb|g|d|ms|tt|tw|y)clid|msclkid|[gw]braid|gad_\w+|srsltid|igshid|mkt_tok"
    r"|_ga|_gl|_hs(enc|mi)|ref_src|wt_mc|wt\.mc_id",
    re.IGNORECASE,
)


def normalise(address: str) -> str:
    """Without the fragment, tracking parameters and the usual port, and with the parameters in order."""
    try:
        url = web_address(address)
    except Refused as error:
        raise BadInput(str(error)) from None
    path, _, query = url.raw_path.decode().partition("?")
    kept = sorted(
        (pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(_name(pair))), key=_name
    )
    normal = f"{url.scheme}://{url.netloc.decode()}{path}" + (f"?{'&'.join(kept)}" if kept else "")
    if len(normal) > MAX_LENGTH:
        raise BadInput(f"The address is longer than {MAX_LENGTH:,} characters. Send the article's own link.")
    return normal


def domain_of(url: str) -> str:
    return httpx2.URL(url).raw_host.decode().rstrip(".").removeprefix("www.")


def as_domain(name: str) -> str:
    """A domain as a person types it."""
    host = f"[{name}]" if name.count(":") > 1 else name
    try:
        url = web_address(f"http://{host}")
    except Refused:
        url = None
    if url is None or url.raw_path != b"/":
        raise BadInput("A publisher is named by its domain alone, such as example.org.")
    return domain_of(str(url))


def _name(pair: str) -> str:
    return pair.partition("=")[0]
