"""Counts that add up over all workers, and outlive them: kept in memory, then added to a table."""

import json
import math
import threading
from collections import defaultdict

import sqlalchemy as sa

from app.db import Database

BUCKETS = (0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800, math.inf)

# In key order, so that two workers cannot deadlock.
_ADD = sa.text("""
    INSERT INTO counters (name, labels, value)
    SELECT * FROM jsonb_to_recordset(CAST(:rows AS jsonb)) AS gain (name text, labels jsonb, value float8)
    ORDER BY name, labels
    ON CONFLICT (name, labels) DO UPDATE SET value = counters.value + excluded.value
""")

_Series = tuple[str, tuple[tuple[str, str], ...]]


class Counters:
    def __init__(self) -> None:
        self._gains: defaultdict[_Series, float] = defaultdict(float)
        self._lock = threading.Lock()

    def add(self, name: str, amount: float = 1, /, **labels: str) -> None:
        with self._lock:
            self._gains[name, tuple(sorted(labels.items()))] += amount

    def observe(self, name: str, seconds: float, /, **labels: str) -> None:
        """Add to a histogram. Only the value's own bucket is stored; `metrics` accumulates them."""
        self.add(name, le=str(next(bound for bound in BUCKETS if seconds <= bound)), **labels)
        self.add(f"{name}_sum", seconds, **labels)

    def flush(self, db: Database) -> None:
        with self._lock:
            gains, self._gains = self._gains, defaultdict(float)
        rows = [
            {"name": name, "labels": dict(labels), "value": gain} for (name, labels), gain in gains.items()
        ]
        try:
            if rows:
                with db.statements() as connection:
                    connection.execute(_ADD, {"rows": json.dumps(rows)})
        except Exception:
            for (name, labels), gain in gains.items():
                self.add(name, gain, **dict(labels))
            raise
