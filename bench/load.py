"""Checks that blurd is quiet when idle, bounded and useful in overload, and flat over time.

It starts the program on loopback with half of the cores, and clients on the other half. It compares
every picture with Pillow's or NumPy's, prints a line for each check, and exits with 1 if any fails.

overload   Measures how many requests a second blurd can serve, then sends ten times as many. A
           third of them are cut short, malformed or abandoned.
goodput    Asks whether an overloaded blurd wastes time on jobs that then miss their deadline. With
           a short deadline and a long queue, it sends one job at twice and ten times the rate that
           blurd can serve, and gives the rate of 200s as a share of that.
endurance  Looks for leaks. After a warm-up, it sends small requests by every route, body type and
           format, failures included.
"""

import argparse
import json
import os
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from load_cases import heavy_mix, light_mix
from load_clients import OVERLOADED, PICTURE, RIGHT, Clients
from load_goodput import DEADLINE_SECONDS, QUEUE, GoodputMeter
from service import Service, device_memory_mib, running

CORES = len(os.sched_getaffinity(0))
CLIENT_PROCESSES = max(1, CORES // 2)
THREADS = max(1, CORES - CLIENT_PROCESSES)  # Half of the cores are left to the clients.
OVERLOAD = 10
SETTLE_SECONDS = 3  # Freed blocks go back to the system within this time.


@dataclass
class Report:
    unjudged: list[str]
    failed: bool = False

    def check(self, kind: str, passed: bool, text: str) -> None:
        verdict = "--" if kind in self.unjudged else "ok" if passed else "FAILED"
        self.failed |= verdict == "FAILED"
        print(f"  {verdict:6} {text}", flush=True)

    def check_replies(self, outcomes: Counter[str]) -> None:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        self.check("replies", outcomes[PICTURE] > 0 and set(outcomes) <= set(RIGHT), counts)


def check_idle(service: Service, report: Report, on_gpu: bool) -> None:
    time.sleep(SETTLE_SECONDS)
    before, wakeups = service.cpu_seconds(), -service.wakeups()
    time.sleep(1)
    used = (service.cpu_seconds() - before) * 1000
    wakeups += service.wakeups()
    report.check("time", wakeups == 0, f"idle: blurd's own threads woke {wakeups} times (never)")
    goal = "with the driver's polling" if on_gpu else "(under 1)"
    report.check("time", on_gpu or used < 1, f"idle: {used:.2f} ms of CPU a second {goal}")
    resident = service.resident_mib() * 1.048576
    goal = "with the driver and pinned buffers" if on_gpu else "(under 20)"
    report.check("resident", on_gpu or resident < 20, f"idle: {resident:.1f} MB resident {goal}")


def check_overload(service: Service, report: Report, options: argparse.Namespace) -> None:
    # The driver and the pinned buffers are outside the budget.
    outside = service.resident_mib() if options.backend == "gpu" else 0
    clients = Clients(service.port, heavy_mix(options.scale), CLIENT_PROCESSES)
    report.check_replies(clients.one_of_each())

    # Two clients for each of blurd's threads keep it busy. Each sends one round.
    start = time.monotonic()
    outcomes = clients.in_turn(2, 2 * CLIENT_PROCESSES * len(clients.round()))
    capacity = (outcomes.total() - outcomes[OVERLOADED]) / (time.monotonic() - start)
    report.check_replies(outcomes)

    probes: list[tuple[float, int]] = []

    def probe() -> None:
        start = time.monotonic()
        status, _ = service.get("/healthz")
        probes.append(((time.monotonic() - start) * 1000, status))
        time.sleep(0.02)

    outcomes = clients.at_rate(OVERLOAD * capacity, options.seconds, probe)
    rate = outcomes.total() / options.seconds
    text = f"offered {rate:.0f} requests a second, {rate / capacity:.1f} times what it can serve"
    # A GPU can serve more than a tenth of what the clients can send.
    report.check("time", options.backend == "gpu" or rate >= 0.95 * OVERLOAD * capacity, text)
    report.check_replies(outcomes)

    times, statuses = zip(*sorted(probes))
    report.check("replies", set(statuses) == {200}, f"/healthz: {len(times)} probes, each 200")
    text = f"/healthz: median {times[len(times) // 2]:.1f} ms, slowest {times[-1]:.1f} (under 50)"
    report.check("time", times[-1] < 50, text)
    peak, limit = service.resident_mib(peak=True), outside + options.memory + 64
    report.check("resident", peak <= limit, f"peak resident: {peak:.0f} MiB (at most {limit:.0f})")
    check_budget_returned(service, report)


def check_goodput(service: Service, report: Report, options: argparse.Namespace) -> None:
    meter = GoodputMeter(service, THREADS, CLIENT_PROCESSES, options.scale)
    for overload in (2, OVERLOAD):
        goodput = meter.under(overload, options.seconds)
        counts = ", ".join(f"{count} {name}" for name, count in goodput.outcomes.most_common())
        text = f"at {goodput.offered:.1f} times its capacity, {goodput.share:.0%} of that is served"
        report.check("time", goodput.share >= 0.85, f"{text} (at least 85%): {counts}")
    check_budget_returned(service, report)


def check_budget_returned(service: Service, report: Report) -> None:
    deadline = time.monotonic() + 60
    while (held := service.metric("blurd_memory_reserved_bytes")) and time.monotonic() < deadline:
        time.sleep(0.05)
    report.check("replies", held == 0, f"reserved afterwards: {held:.0f} bytes")


def check_endurance(service: Service, report: Report, options: argparse.Namespace) -> None:
    on_gpu = options.backend == "gpu"
    clients = Clients(service.port, light_mix(), CLIENT_PROCESSES)
    outcomes = clients.one_of_each()

    def usage_after(count: int) -> tuple[float, int, int]:
        outcomes.update(clients.in_turn(4, count))
        time.sleep(SETTLE_SECONDS)
        return service.resident_mib(), service.descriptors(), device_memory_mib() if on_gpu else 0

    warm = usage_after(options.requests // 10)
    final = usage_after(options.requests)
    report.check_replies(outcomes)
    text = f"resident: {warm[0]:.1f} MiB when warm, {final[0]:.1f} at the end (within 4)"
    report.check("resident", final[0] - warm[0] <= 4, text)
    report.check("replies", final[1] <= warm[1], f"descriptors: {warm[1]}, then {final[1]}")
    if on_gpu:
        report.check("replies", final[2] <= warm[2], f"device: {warm[2]} MiB, then {final[2]}")
    check_budget_returned(service, report)
    check_idle(service, report, on_gpu)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("program", type=Path)
    add("--backend", choices=["cpu", "gpu"], default="cpu", help="blurd's setting")
    add("--only", choices=["overload", "goodput", "endurance"], help="run one of them")
    add("--memory", type=int, default=1024, help="blurd's budget, in MiB")
    add("--seconds", type=float, default=8, help="how long the overload lasts")
    add("--scale", type=float, default=1, help="of the overload's pictures")
    add("--requests", type=int, default=100_000, help="in the endurance run")
    add("--unjudged", nargs="+", choices=["time", "resident"], default=[], help="only print these")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    report = Report(options.unjudged)
    common = ["--backend", options.backend, "--memory", f"{options.memory}M"]
    common += ["--threads", str(THREADS)]
    own_flags = {"goodput": ["--queue", str(QUEUE), "--deadline", str(DEADLINE_SECONDS)]}
    checks = {"overload": check_overload, "goodput": check_goodput, "endurance": check_endurance}
    for name, check in checks.items():
        if options.only in (None, name):
            flags = common + own_flags.get(name, [])
            start = time.monotonic()
            with running(options.program, flags) as service:
                info = json.loads(service.get("/info")[1])
                print(f"{name}, on {info['device']} and {CORES} cores: {' '.join(flags)}")
                if name == "overload":
                    check_idle(service, report, options.backend == "gpu")
                check(service, report, options)
            print(f"  took {time.monotonic() - start:.0f} s")
    return int(report.failed)


if __name__ == "__main__":
    sys.exit(main())
