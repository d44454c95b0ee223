"""How much of the cores' time ends in a 200, when the queue is far longer than the deadline."""

import time
from collections import Counter
from dataclasses import dataclass

from load_cases import SAMPLE, box_blur, encode
from load_clients import PICTURE, Clients
from PIL import Image
from service import Service

DEADLINE_SECONDS = 1
QUEUE = 300


@dataclass
class Goodput:
    offered: float  # As a multiple of the capacity.
    share: float  # Of the capacity, in 200s.
    outcomes: Counter[str]


class GoodputMeter:
    def __init__(self, service: Service, threads: int, processes: int, scale: float) -> None:
        size = round(3600 * scale), round(2400 * scale)
        file = encode(Image.open(SAMPLE).resize(size), "JPEG")
        self.clients = Clients(service.port, [box_blur("JPEG", file, 1, "jpeg")], processes)
        self.threads = threads
        self.clients.one_of_each()

    def capacity(self) -> float:
        """Replies a second when there is always a job in line, but never a long line."""
        each = -(-2 * self.threads // self.clients.processes)
        start = time.monotonic()
        outcomes = self.clients.in_turn(each, 20 * each * self.clients.processes)
        return outcomes[PICTURE] / (time.monotonic() - start)

    def under(self, overload: float, seconds: float) -> Goodput:
        """The time runs until the last reply, so the line that is left at the end counts too."""
        capacity = self.capacity()
        start = time.monotonic()
        outcomes = self.clients.at_rate(overload * capacity, seconds, lambda: time.sleep(0.01))
        served = outcomes[PICTURE] / (time.monotonic() - start)
        return Goodput(outcomes.total() / seconds / capacity, served / capacity, outcomes)
