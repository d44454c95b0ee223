"""Sends load_cases.py's requests from many processes and threads, and judges each reply."""

import http.client
import json
import multiprocessing
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from load_cases import Case
from service import connect

# The outcomes that are right. Any other is a sentence that says what went wrong.
PICTURE, ERROR, OVERLOADED, ABANDONED = RIGHT = ("picture", "error", "overloaded", "abandoned")


def exchange(connection: http.client.HTTPConnection, case: Case) -> str:
    headers = {"Content-Type": case.content_type, "Content-Length": str(len(case.body))}
    body = memoryview(case.body)[: int(len(case.body) * case.sent)]
    try:
        connection.request("POST", case.path, body, headers)
        if case.expected is None:
            connection.close()
            return ABANDONED
        reply = connection.getresponse()
        content = reply.read()
        if reply.status == 200:
            return PICTURE if case.is_right_picture(content) else f"{case.name}: a wrong picture"
        error = f"{reply.status} {json.loads(content)['code']}"
    except (OSError, ValueError, http.client.HTTPException) as failure:
        connection.close()
        return f"{case.name}: {type(failure).__name__}"
    if error == "503 overloaded" and reply.getheader("Retry-After"):
        return OVERLOADED
    return ERROR if error == case.expected else f"{case.name}: {error}"


@dataclass
class Clients:
    port: int
    cases: Sequence[Case]
    processes: int

    def one_of_each(self) -> Counter[str]:
        """Also teaches the cases their checksums, which the processes then inherit."""
        with closing(connect(self.port)) as connection:
            return Counter(exchange(connection, case) for case in self.cases)

    def in_turn(self, threads: int, count: int) -> Counter[str]:
        """Each thread sends its next request when its last is answered, on the same connection."""
        share = -(-count // (threads * self.processes))

        def client(seed: int) -> Counter[str]:
            with closing(connect(self.port)) as connection:
                return Counter(
                    exchange(connection, case) for case in islice(self.drawn(seed), share)
                )

        def process(index: int) -> Counter[str]:
            with ThreadPoolExecutor(threads) as pool:
                seeds = range(index * threads, (index + 1) * threads)
                return sum(pool.map(client, seeds), Counter())

        return self.spread(process, lambda: time.sleep(0.01))

    def at_rate(self, rate: float, seconds: float, meanwhile: Callable[[], None]) -> Counter[str]:
        """Starts requests on time, answered or not, each on a connection of its own."""
        most_open = 320 // self.processes
        room = threading.Semaphore(most_open)

        def client(case: Case) -> str:
            with closing(connect(self.port)) as connection:
                return exchange(connection, case)

        def process(index: int) -> Counter[str]:
            due, replies = time.monotonic(), []
            end = due + seconds
            with ThreadPoolExecutor(most_open) as pool:
                for case in self.drawn(index):
                    room.acquire()
                    if max(due, time.monotonic()) >= end:
                        break
                    time.sleep(max(0, due - time.monotonic()))
                    replies.append(pool.submit(client, case))
                    replies[-1].add_done_callback(lambda _: room.release())
                    due += self.processes / rate
            return Counter(reply.result() for reply in replies)

        return self.spread(process, meanwhile)

    def round(self) -> list[Case]:
        return [case for case in self.cases for _ in range(case.weight)]

    def drawn(self, seed: int) -> Iterator[Case]:
        """Shuffled rounds, so that even a short run has the whole mix."""
        shuffler, cases = random.Random(seed), self.round()
        while True:
            shuffler.shuffle(cases)
            yield from cases

    def spread(
        self, work: Callable[[int], Counter[str]], meanwhile: Callable[[], None]
    ) -> Counter[str]:
        """Runs work(index) in each process, and meanwhile() over and over in this one."""
        fork = multiprocessing.get_context("fork")
        results = fork.SimpleQueue()
        workers = [
            fork.Process(target=lambda index: results.put(work(index)), args=[index], daemon=True)
            for index in range(self.processes)
        ]
        for worker in workers:
            worker.start()
        outcomes: Counter[str] = Counter()
        while any(worker.is_alive() for worker in workers) or not results.empty():
            if results.empty():
                meanwhile()
            else:
                outcomes += results.get()
        if any(worker.exitcode for worker in workers):
            raise RuntimeError("a client process failed")
        return outcomes
