"""Measure the job engine. First install the peers: pip install -r benchmarks/requirements.txt"""

import argparse
import json
import sys
import time

from benchmarks.queue import claim, drain, pickup, report, stage, webhook

USUAL = {"drain": drain.measure, "webhook": webhook.measure, "pickup": pickup.measure, "claim": claim.measure}
SCENARIOS = USUAL | {"tune": drain.tune}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.queue", description=__doc__)
    parser.add_argument("scenario", nargs="?", choices=SCENARIOS, help="default: all but tune")
    parser.add_argument("--runs", type=int, default=3, help="rounds to take the median of (default: 3)")
    parser.add_argument("--json", action="store_true", help="print JSON, with each round's figures")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    results: report.Results = {}
    with stage.servers() as servers:
        machine = report.machine(servers)
        for name in [options.scenario] if options.scenario else USUAL:
            began = time.monotonic()
            results[name] = SCENARIOS[name](servers, options.runs)
            print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if options.json:
        print(json.dumps({"machine": machine, "scenarios": report.as_data(results)}, indent=2))
    else:
        report.show(results, machine)


if __name__ == "__main__":
    try:
        main()
    except stage.Spoilt as error:
        sys.exit(str(error))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Install the peers: pip install -r benchmarks/requirements.txt")
