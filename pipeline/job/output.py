"""The output folder: a part and a receipt for each unit, the rejects, the manifest and `_SUCCESS`."""

import json
from collections.abc import Iterable, Iterator, Sequence

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import Reject
from morphray.pipeline.corpus.rejects import advice
from morphray.pipeline.job.config import PartFormat
from morphray.pipeline.job.manifest import MANIFEST, REVISIONS
from morphray.pipeline.job.statistics import Receipt, Statistics
from morphray.pipeline.job.storage import DRAFTS, Folder

SUCCESS = "_SUCCESS"
REJECTED = "_rejected"
RECEIPTS = "_units"
OWN_NAMES = (SUCCESS, REJECTED, RECEIPTS, MANIFEST, REVISIONS, DRAFTS)


class Output:
    def __init__(self, url: str, part_format: PartFormat) -> None:
        self.folder = Folder(url)
        self._suffix = f".{part_format}"

    def publish(self, part: bytes, rejects: Sequence[Reject], receipt: Receipt) -> None:
        """Safe to repeat, and to interrupt: the receipt goes last."""
        if rejects:
            self.folder.write(f"{REJECTED}/{receipt.unit}.jsonl", b"".join(map(_line, rejects)))
        self.folder.write(receipt.unit + self._suffix, part)
        self.folder.write(f"{RECEIPTS}/{receipt.unit}.json", json.dumps(receipt.model_dump()).encode())

    def withdraw(self, prefixes: tuple[str, ...]) -> None:
        """Remove all of the units whose names start so."""
        for subfolder in (f"{RECEIPTS}/", "", f"{REJECTED}/"):
            for name in self.folder.names(subfolder):
                if name.startswith(prefixes):
                    self.folder.remove(subfolder + name)

    def finished(self) -> set[str]:
        """The units with a receipt and a part: one whose part was deleted is done again."""
        parts = self.folder.names()
        units = (name.removesuffix(".json") for name in self.folder.names(RECEIPTS))
        return {unit for unit in units if unit + self._suffix in parts}

    def receipts(self, units: Iterable[str]) -> Iterator[Receipt]:
        for content in self.folder.read_all([f"{RECEIPTS}/{unit}.json" for unit in sorted(units)]):
            yield Receipt.model_validate(json.loads(content))

    def total(self, units: Iterable[str]) -> Statistics:
        return sum((receipt.statistics for receipt in self.receipts(units)), Statistics())

    def refuse_junk(self, total: Statistics, share: float) -> None:
        """Fail if more than this share of the documents was rejected."""
        seen = total.documents + total.n_rejected
        if total.n_rejected > share * seen:
            reason = max(total.rejected, key=total.rejected.__getitem__)
            raise MorphrayError(
                f"{total.n_rejected:,} of {seen:,} documents were rejected, most as {reason}: see "
                f"{self.folder.url}/{REJECTED}; {advice(reason)}, and choose a new output folder"
            )


def _line(reject: Reject) -> bytes:
    raw = None if reject.raw is None else reject.raw.decode(errors="backslashreplace")
    line = json.dumps({**reject._asdict(), "raw": raw}, ensure_ascii=False)
    return line.encode(errors="replace") + b"\n"
