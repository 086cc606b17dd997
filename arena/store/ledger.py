"""The table `ledger`, which holds batches of `packed_results`, each with a checksum."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Iterator


class Ledger:
    """Reads and writes one tournament's batches. The caller holds a transaction around writes."""

    def __init__(self, connection: sqlite3.Connection, tournament: int) -> None:
        self._sql, self._tournament = connection.execute, tournament

    def add(self, packed: bytes) -> None:
        values = (self._tournament, packed, zlib.crc32(packed))
        self._sql("INSERT INTO ledger VALUES (NULL, ?, ?, ?)", values)

    def replace(self, batch: int, packed: bytes) -> None:
        values = (packed, zlib.crc32(packed), batch)
        self._sql("UPDATE ledger SET lines = ?, checksum = ? WHERE id = ?", values)

    def batches(self) -> Iterator[tuple[int, bytes]]:
        """Each batch's ID and rows. Raises `ValueError` at one that is damaged."""
        query = "SELECT id, lines, checksum FROM ledger WHERE tournament = ?"
        for batch, packed, checksum in self._sql(query, (self._tournament,)):
            if checksum != zlib.crc32(packed):
                raise ValueError(
                    f"the results of tournament {self._tournament} fail their checksum"
                )
            yield batch, packed

    def joined(self) -> bytearray:
        """The rows of all the batches."""
        # Each batch is freed once it is appended, which halves the fresh memory that is needed.
        whole = bytearray()
        for _, packed in self.batches():
            whole += packed
        return whole
