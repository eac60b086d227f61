"""`rulegen serve`, beside ZEN and an endpoint that does nothing, each behind the same server and on 127.0.0.1."""

import http.client
import json
import multiprocessing
import time
from contextlib import ExitStack
from importlib.util import find_spec
from urllib.parse import urlsplit

from rulegen.service.app import Service
from rulegen.service.reloading import WatchedFile
from rulegen.service.wsgi import HttpServer
from tests.benchmarks.bench_engine import TESTS, made_up_rules, write_rules, zen_engine
from tests.benchmarks.harness import Timing, clinic_table

ROUNDS = 7
NOTHING = "an endpoint that does nothing"


def application(name, rules, path):
    if name == "rulegen":
        return Service(WatchedFile(path))
    decide = zen_engine(rules) if name == "ZEN" else None

    def endpoint(environ, start_response):
        body = environ["wsgi.input"].read()
        reply = json.dumps({"risk": decide(json.loads(body))}).encode() if decide else b"{}"
        start_response("200 OK", [("Content-Type", "application/json")])
        return [reply]

    return endpoint


def run_server(name, rules, path, addresses):
    server = HttpServer(application(name, rules, path), "127.0.0.1", 0)
    addresses.put(server.address)
    server.run()


def connect(stack, name, rules, path):
    context = multiprocessing.get_context("spawn")
    addresses = context.Queue()
    process = context.Process(target=run_server, args=(name, rules, path, addresses), daemon=True)
    process.start()
    stack.callback(process.terminate)
    return http.client.HTTPConnection(urlsplit(addresses.get(timeout=120)).netloc)


def seconds_each(connection, bodies):
    start = time.perf_counter()
    for body in bodies:
        connection.request("POST", "/decide", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        assert response.status == 200
    return (time.perf_counter() - start) / len(bodies)


def measure(folder):
    table = clinic_table(20_000)
    bodies = [json.dumps(case).encode() for case in table.select(TESTS).drop_nulls()[:300].to_dicts()]
    names = ["rulegen", NOTHING, *["ZEN"] * bool(find_spec("zen"))]
    for count in 50, 1000:
        rules = made_up_rules(count, table)
        path = write_rules(rules, folder / f"{count}.rules")
        with ExitStack() as stack:
            connections = [connect(stack, name, rules, path) for name in names]
            rounds = [[seconds_each(connection, bodies) for connection in connections] for _ in range(ROUNDS)]
        ours, *theirs = map(min, zip(*rounds, strict=True))
        for peer, seconds in zip(names[1:], theirs, strict=True):
            yield Timing(f"POST /decide, one case, {count:,} rules", ours, peer, seconds)
