"""One guesser trained on one fold. Its guesses are kept, so that it is trained only once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from morphray.models.base.files import write_file
from morphray.models.lemmatizers.config import AnyGuesserConfig
from morphray.models.lemmatizers.guessers import train_guesser
from morphray.models.lemmatizers.guessers.base import Guesses
from morphray.models.lemmatizers.vocabulary import Wordlist
from morphray.pipeline.experiments.thesis.types import Fold


@dataclass(frozen=True)
class Trial:
    config: AnyGuesserConfig
    beams: Sequence[int]
    fold: Fold
    wordlist: Wordlist
    folder: str

    @cached_property
    def url(self) -> str:
        """Differs whenever the guesses could."""
        digest = hashlib.sha256(repr((self.config.model_dump_json(), self.beams, self.fold)).encode())
        digest.update(self.wordlist.trie.tobytes())
        return f"{self.folder}/{digest.hexdigest()[:16]}.parquet"

    def is_done(self) -> bool:
        fs, path = fsspec.url_to_fs(self.url)
        return bool(fs.exists(path))

    def run(self) -> bytes:
        """The guesses as Parquet, for `keep`."""
        torch.set_num_threads(1)
        guesser, tables = train_guesser(self.config, self.fold.train, self.wordlist), []
        for test, types in self.fold.tests.items():
            for beam in self.beams:
                guesses = guesser.guess([each.solved.word for each in types], self.wordlist, beam)
                key = pa.repeat(f"{test}/{beam}", len(guesses.groups))
                tables.append(pa.table({"key": key, **guesses._asdict()}))
        pq.write_table(pa.concat_tables(tables), file := pa.BufferOutputStream())
        return bytes(file.getvalue())

    def keep(self, guesses: bytes) -> None:
        write_file([guesses], self.url)

    def guesses(self, test: str, beam: int) -> Guesses:
        with fsspec.open(self.url, expand=False) as file:
            table = pq.read_table(file, filters=[("key", "=", f"{test}/{beam}")])
        return Guesses(
            table["groups"].to_numpy(), table["lemmas"].combine_chunks(), table["scores"].to_numpy()
        )
