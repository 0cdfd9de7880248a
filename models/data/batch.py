"""What goes into a model: sentences as a table of types and an array of words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Utf8, owners, utf8
from morphray.models.base.hashing import Hashes
from morphray.models.base.interning import fingerprints
from morphray.models.base.strings import from_list, split_fields, take, to_arrow


class Analysis(NamedTuple):
    """One lemma that an analyser proposes for a form."""

    lemma: str
    """The dictionary form, with marks (`raud_tee_jaam`) if the analyser gives them."""
    tags: str
    """The analyser's own tags, split by spaces; each is a part of speech and categories: `S:sg:g`."""
    root: str = ""
    ending: str = ""
    clitic: str = ""


N_FIELDS = len(Analysis._fields)
LEMMA, TAGS, ROOT, ENDING, CLITIC = range(N_FIELDS)


def pack(analyses: Iterable[Iterable[str]]) -> str:
    """Every field of the analyses, with a tab after each. Normalised forms hold no tabs."""
    return "".join(["\t".join(analysis) + "\t" for analysis in analyses])


@dataclass(frozen=True)
class WordTypes:
    """A type is a normalised form with its analyses. Its fields are the form, then those of each analysis."""

    fields: pa.StringArray
    bounds: Ints  # [types + 1], into fields

    @classmethod
    def unanalysed(cls, forms: pa.StringArray) -> Self:
        return cls(forms, np.arange(len(forms) + 1))

    @classmethod
    def from_packed(cls, packed: Utf8 | list[str]) -> Self:
        """From each type's form, a tab, and its packed analyses."""
        strings = packed if isinstance(packed, Utf8) else from_list(packed)
        fields, bounds = split_fields(strings)
        return cls(to_arrow(fields), bounds)

    def __reduce__(self) -> tuple[type[Self], tuple[pa.StringArray, Ints]]:
        """Without what is cached, of which the keys hold only in this process."""
        return type(self), (self.fields, self.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def packed(self) -> list[str]:
        lists = pa.LargeListArray.from_arrays(self.bounds, self.fields)
        return [f"{joined}\t" for joined in pc.binary_join(lists, "\t").to_pylist()]

    @cached_property
    def utf8(self) -> Utf8:
        """Of the fields."""
        return utf8(self.fields)

    @cached_property
    def keys(self) -> Hashes:
        """By which tables know the types."""
        return fingerprints(self.utf8, self.bounds)

    @cached_property
    def forms(self) -> pa.StringArray:
        return self.fields if len(self.fields) == len(self) else self.take_fields(self.bounds[:-1])

    @cached_property
    def form_list(self) -> list[str]:
        forms: list[str] = self.forms.to_pylist()
        return forms

    def forms_of(self, rows: Ints) -> list[str]:
        return list(map(self.form_list.__getitem__, rows.tolist()))

    @cached_property
    def analysis_bounds(self) -> Ints:
        """[types + 1], into all the types' analyses"""
        return (self.bounds - np.arange(len(self.bounds))) // N_FIELDS

    @cached_property
    def first_fields(self) -> Ints:
        """[analyses], into fields"""
        types = owners(self.analysis_bounds)
        return N_FIELDS * np.arange(len(types)) + types + 1

    def column(self, field: int) -> pa.StringArray:
        """One field of every analysis, such as its `LEMMA`."""
        return self.take_fields(self.first_fields + field)

    def take_fields(self, rows: Ints) -> pa.StringArray:
        return to_arrow(take(self.utf8, rows))

    @cached_property
    def analyser_tags(self) -> tuple[list[str], Ints]:
        """The distinct values of the analyses' `tags`, and each analysis's place among them."""
        places: dict[str, int] = {}
        numbers = [places.setdefault(tags, len(places)) for tags in self._tags]
        return list(places), np.array(numbers, np.int64)

    def tags_of(self, rows: Ints) -> Iterator[list[str]]:
        """The `tags` of some types' analyses."""
        spans = map(slice, self.analysis_bounds[rows].tolist(), self.analysis_bounds[rows + 1].tolist())
        return map(self._tags.__getitem__, spans)

    @cached_property
    def _tags(self) -> list[str]:
        tags: list[str] = self.column(TAGS).to_pylist()
        return tags

    @cached_property
    def analyses(self) -> pa.ListArray:
        """For each type, a list of structs with the fields of `Analysis`."""
        structs = pa.StructArray.from_arrays(list(map(self.column, range(N_FIELDS))), Analysis._fields)
        return pa.ListArray.from_arrays(self.analysis_bounds.astype(np.int32), structs)


@dataclass(frozen=True)
class Batch:
    """Sentences to tag. Their words point at types."""

    types: WordTypes
    words: Ints  # [words], into types
    bounds: Ints  # [sentences + 1]: sentence i is words[bounds[i]:bounds[i + 1]], and is never empty

    @property
    def forms(self) -> pa.StringArray:  # [types]
        return self.types.forms

    @classmethod
    def unanalysed(cls, forms: pa.StringArray, words: Ints, bounds: Ints) -> Self:
        return cls(WordTypes.unanalysed(forms), words, bounds)

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[str]]) -> Self:
        """Number the forms of some sentences, with no analyses yet."""
        types: dict[str, int] = {}
        words: list[int] = []
        bounds = [0]
        for sentence in sentences:
            words += [types.setdefault(form, len(types)) for form in sentence]
            bounds.append(len(words))
        return cls.unanalysed(pa.array(types, pa.string()), np.array(words, np.int32), np.array(bounds))
