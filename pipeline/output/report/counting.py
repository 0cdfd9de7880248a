"""The most frequent items of a stream too varied to count in full."""

import pyarrow as pa

CAPACITY = 200_000


class Frequent:
    """Counts rows of strings. When it holds twice its capacity, it forgets the rarest."""

    def __init__(self, *keys: str, capacity: int = CAPACITY) -> None:
        self._keys, self._capacity = list(keys), capacity
        self._tables = [
            pa.schema([*((key, pa.string()) for key in keys), ("count", pa.int64())]).empty_table()
        ]
        self._n_rows = 0
        self.error = 0
        """No count is too low by more than this, and none is too high."""

    def add(self, *columns: pa.StringArray) -> None:
        counts = (
            pa.table(list(columns), self._keys)
            .group_by(self._keys, use_threads=False)
            .aggregate([([], "count_all")])
        )
        self._tables.append(counts.rename_columns([*self._keys, "count"]).cast(self._tables[0].schema))
        self._n_rows += len(counts)
        if self._n_rows > 2 * self._capacity:
            table = self.table()
            if len(table) > self._capacity:
                self.error += table["count"][self._capacity].as_py()
            self._tables = [table.slice(0, self._capacity)]
            self._n_rows = len(self._tables[0])

    def table(self) -> pa.Table:
        """The keys and `count`, the most frequent first."""
        merged = pa.concat_tables(self._tables).group_by(self._keys, use_threads=False)
        table = merged.aggregate([("count", "sum")]).rename_columns([*self._keys, "count"])
        return table.sort_by([("count", "descending")])
