"""No request may get a 5xx, go unanswered, or lose its job: python -m benchmarks.fuzz.api --help"""

import argparse
import random
import re
import sys
import time
from dataclasses import replace

import httpx2
import schemathesis
from schemathesis.engine import events, from_schema

from app.spreadsheets import Format
from benchmarks.fuzz.stage import PATIENCE_SECONDS, stage
from tests.support import edges
from tests.support.edges import Call, Raw
from tests.support.office import zendesk_headers

_UNCOMPRESSIBLE = random.Random(0).randbytes(4500).hex()
VALUES = [
    *("", " ", "a\0b", "a\ud800b", "a\r\nb: c\x1b", "%_\\'\"{x}{0}<", "../..", "İß²٣\U0001f600\uffff"),
    *(_UNCOMPRESSIBLE, "9" * 5000, "a:* & !(", "[1, {}]", '["a\\u0000", "\\ud800"]', "xn--a.b"),
    *("0001-01-01", "9999-12-31", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *(-1, 2**31, 2**63, 1e-300, "NaN", "1e999999999", "0e999999999", "1e-999999999", "999999999999.99"),
    *(Raw("NaN"), Raw("1e999"), Raw("null"), Raw("[" * 3000 + "]" * 3000), Raw('{"\\ud800": 1}')),
]
BODIES = [b"", b"\xff\xfe\0", b"[" * 100_000, b'{"a":' * 900 + b"1" + b"}" * 900, b"9" * 5000, b"--b\r\n\r\n"]
MEDIA_TYPES = ["multipart/form-data", "multipart/form-data; boundary=b; charset=idna", "text/\xff", ""]
MEDIA_TYPES += [f"multipart/form-data; boundary={'b' * 5000}", "application/x-www-form-urlencoded"]
HEADERS = ["authorization", "cookie", "accept", "accept-language", "x-csrf-token", "x-forwarded-for", "range"]
HEADERS += ["x-zendesk-webhook-signature", "x-zendesk-webhook-signature-timestamp", "webhook-signature"]
CHECKS = ["status_code_conformance", "content_type_conformance", "response_schema_conformance"]


def sweep(on, description, headers, only):
    """Each field gets each awkward value while the others are sound. Chance seldom does that."""
    for sound in edges.calls(description, on.known):
        if not re.search(only, operation := f"{sound.method} {sound.template}"):
            continue
        variants = [sound, *sound.spoilt(VALUES)]
        variants += [replace(sound, header={name: '\xe4 ="9'}) for name in HEADERS]
        if whole := sound.content:
            cuts = [whole[: len(whole) * tenth // 10] for tenth in range(1, 10)]
            variants += [replace(sound, body=body) for body in (*BODIES, *cuts)]
            variants += [replace(sound, header={"content-type": one}) for one in MEDIA_TYPES]
        for call in variants:
            answer = _ask(on, operation, call, on.as_a_person if "account" in operation else headers)
            if call.method != "GET" and answer and answer.is_success and answer.content[:9] != b'{"job_id"':
                for page in _pages_that_show(operation, on.known["client"]):
                    _ask(on, f"GET {page} after {operation}", Call("GET", page), on.as_a_person, cause=call)
                on.settle(operation)
        if sound.method != "GET":
            on.settle(operation)


def _ask(on, operation, call, headers, cause=None):
    try:
        answer = call.send(on.client, headers)
    except httpx2.TransportError as error:
        on.fault(operation, type(error).__name__, cause or call)
        return None
    on.judge(operation, cause or call, answer.status_code, answer.content)
    return answer


def _pages_that_show(operation, client):
    """What was accepted must not break them."""
    if re.search("claims|bookings|debts|inquiries|reviews|tasks|hold", operation):
        return [
            f"/clients/file/{client}",
            f"/api/v1/clients/{client}/schedule?format=csv",
            "/clients/unanswered",
        ]
    return ["/jobs"] if "/jobs" in operation else []


def generate(on, description, headers, checks, options):
    config = {
        "seed": options.seed,
        "max-redirects": 0,
        "request-timeout": PATIENCE_SECONDS,
        "continue-on-failure": True,
        "suppress-health-check": ["filter_too_much", "too_slow"],
        "generation": {"mode": "all", "max-examples": options.examples, "database": "none"},
        "phases": {"stateful": {"enabled": False}},
        "checks": {"enabled": False} | {name: {"enabled": True} for name in checks},
    }
    schema = schemathesis.openapi.from_dict(description, config=schemathesis.Config.from_dict(config))
    schema = schema.include(name_regex=options.only)
    schema.config.update(base_url=str(on.client.base_url))
    chance = random.Random(options.seed)
    schemathesis.hooks.unregister_all()

    def sign(request):
        body = request.body or b""
        request.body = body.encode(errors="surrogatepass") if isinstance(body, str) else body
        request.prepare_content_length(request.body)
        request.headers.pop("authorization", None)
        own = on.as_a_person if "/account" in request.path_url else headers
        request.headers.update(own | zendesk_headers(request.body))
        return request

    @schemathesis.hook
    def before_call(_, case, kwargs):
        kwargs["auth"] = sign
        for name in case.path_parameters or ():
            if chance.random() < 0.8:  # or nearly all would end in a 404
                case.path_parameters[name] = edges.sound_value(on.known, name, case.path)

    @schemathesis.hook
    def after_call(_, case, answer):
        sent = f"{answer.request.path_url} {answer.request.body}"
        on.judge(case.operation.label, sent, answer.status_code, answer.content)

    for event in from_schema(schema).execute():
        if isinstance(event, events.ScenarioFinished):
            ran = [check for of_a_case in event.recorder.checks.values() for check in of_a_case]
            on.checked += len(ran)
            for check in (one for one in ran if one.failure_info):
                failure = check.failure_info.failure
                on.fault(
                    event.label, failure.title, f"{failure.message:.200} {check.failure_info.code_sample}"
                )
            if not event.label.startswith("GET"):
                on.settle(event.label)
        elif isinstance(event, events.NonFatalError):
            on.fault(event.label, type(event.value).__name__, event.value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passes", nargs="*", help="sweep, schemathesis, or by default both")
    parser.add_argument("--examples", type=int, default=25, help="random requests for each operation")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a pattern for operations, such as 'POST .*claims'")
    options = parser.parse_args()
    schemathesis.serializer.alias(
        ["message/rfc822", *(form.media_type for form in Format)], "application/octet-stream"
    )
    with stage() as on:
        api = on.client.get("/openapi.json").json(), on.as_a_program
        console = edges.console_description(), on.as_a_person
        for name in options.passes or ("sweep", "schemathesis"):
            started = time.monotonic()
            for part, checks in ((api, CHECKS), (console, [])):
                if name == "sweep":
                    sweep(on, *part, options.only)
                else:
                    generate(on, *part, checks, options)
            print(f"{name}: {on.statuses.total()} requests in {time.monotonic() - started:.0f} s")
            print(f"  by status: {dict(sorted(on.statuses.items()))}", flush=True)
            on.statuses.clear()
        print(f"{on.checked} checks against the description")
        print(f"{on.accepted} jobs accepted, {on.worked} of them worked, {len(on.faults)} faults")
    sys.exit(bool(on.faults))


if __name__ == "__main__":
    main()
