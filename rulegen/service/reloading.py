"""The rulebase that is being served, and its replacement when the file changes."""

import datetime
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rulegen.engine import Engine
from rulegen.language import load
from rulegen.model import Rulebase
from rulegen.model.fits import outdated_risks
from rulegen.model.seals import approval_state, is_approved, logic_seal

SECONDS_BETWEEN_LOOKS = 0.5
MOST_KEPT = 10  # earlier rulebases, to tell a form that was opened under one of them what has changed

Stamp = tuple[int, ...]  # differs for each state of a file


class Version:
    """One state of the file. A request holds on to one version, so no reply mixes two."""

    def __init__(self, rulebase: Rulebase) -> None:
        self.rulebase = rulebase
        self.engine = Engine(rulebase)
        self.seal = logic_seal(rulebase)
        self.loaded = now()
        self.identity: dict[str, Any] = {"seal": self.seal, "approval": approval_state(rulebase)}
        if rulebase.approval and is_approved(rulebase):
            self.identity |= {"approved_by": rulebase.approval.name, "approved_on": str(rulebase.approval.date)}
        outdated = outdated_risks(rulebase)
        if outdated:
            self.identity["outdated"] = outdated
        self.cautions = [f"{name} is out of date: the rules were edited after it was fitted." for name in outdated]


class WatchedFile:
    """`version` is the last good state of a file. `fault` says what is wrong with it now, if anything is."""

    def __init__(self, path: Path, report: Callable[[str], None] = lambda _: None) -> None:
        self.path = path
        self._report = report
        self._tried = self._seen = self._stamp()
        self.version = Version(load(path))
        self.fault: str | None = None
        self._earlier: deque[tuple[str, Rulebase]] = deque(maxlen=MOST_KEPT)

    def earlier(self, seal: str) -> Rulebase | None:
        """The rulebase that was lately served under this seal, if any was."""
        return dict(self._earlier.copy()).get(seal)

    def look(self) -> None:
        """Load the file if it has changed and then lain still since the last look: half a file may well be valid."""
        stamp = self._stamp()
        is_still = stamp == self._seen
        self._seen = stamp
        if stamp == self._tried or not is_still:
            return
        try:
            version = Version(load(self.path))
        except Exception as error:  # whatever it is, the watch must go on
            self._tried = stamp
            self.fault = str(error) or type(error).__name__
            self._report(f"{self.path} cannot be loaded, so seal {self.version.seal} is still being served.\n{error}")
            return
        if self._stamp() == stamp:
            self._tried = stamp
            if version.seal != self.version.seal:
                self._earlier.append((self.version.seal, self.version.rulebase))
            self.version = version
            self.fault = None
            news = f"Loaded {self.path} again: seal {version.seal}, approval {version.identity['approval']}."
            self._report("\n".join([news, *version.cautions]))

    @contextmanager
    def watching(self) -> Iterator[None]:
        stopped = threading.Event()

        def watch() -> None:
            while not stopped.wait(SECONDS_BETWEEN_LOOKS):
                self.look()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _stamp(self) -> Stamp:
        try:
            found = self.path.stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
