"""Vabamorf with its disambiguator as a tagger, by way of EstNLTK's converters to each corpus's tags."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from morphray.models.base.arrays import bounds_of
from morphray.models.data.batch import Analysis
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tags import format_feats, parse_feats
from morphray.models.training.config import FileRule
from morphray.models.training.sources import read_examples
from morphray.pipeline.analysers.hints import TypeAnalyser
from morphray.pipeline.experiments.treebanks.conversion import FeatureConverter
from morphray.pipeline.experiments.treebanks.formats import Format, read_cg

_Tag = tuple[str | None, str | None]
"""A part of speech and features."""


def evaluate_vabamorf(train: str, test: str, kind: Literal["conllu"] | Format) -> dict[str, float]:
    """Percentages of the test file's words.

    One analysis may convert to several tags. The one that is commonest in training then stands for it,
    and features that training does not have are left out.
    """
    counts = Counter((w.label.upos, w.label.feats) for e in read_examples(train, FileRule()) for w in e.words)
    in_use = {name for _, feats in counts for name in parse_feats(feats or "_")}
    written = LabelledBatch.from_sentences(example.words for example in read_examples(test, FileRule()))
    gold = TypeAnalyser("vabamorf-disambiguated", Path()).labelled(written)
    batch = gold.batch
    forms = batch.forms.take(pc.list_parent_indices(batch.types.analyses)).to_pylist()
    text = _text(forms, [Analysis(**fields) for fields in batch.types.analyses.flatten().to_pylist()])

    def in_corpus_terms(pos: str, feats: dict[str, str]) -> list[_Tag]:
        """`PronType=Int,Rel` is one value if training has it so, whereas `ConjType=Coord,Sub` is a choice."""
        kept = {name: value for name, value in feats.items() if name in in_use}
        if (pos, format_feats(kept)) in counts:
            return [(pos, format_feats(kept))]
        choices = product(*(value.split(",") for value in kept.values()))
        return [(pos, format_feats(dict(zip(kept, values, strict=True)))) for values in choices]

    converted = [
        [tag for pos, feats in tags for tag in in_corpus_terms(pos, feats)]
        for tags in (_to_ud if kind == "conllu" else _to_tartu)(text)
    ]
    bounds = batch.types.analysis_bounds

    def judge(form: int, label: int) -> tuple[bool, ...]:
        analyses = converted[bounds[form] : bounds[form + 1]]
        offered = {tag for tags in analyses for tag in tags}
        first = max(analyses[0], key=counts.__getitem__, default=None) if analyses else None
        right = gold.labels[label].upos, gold.labels[label].feats
        return len(analyses) > 1, len(offered) > 1, right in offered, right == first

    shares = 100 * np.mean([*map(judge, batch.words, gold.words)], axis=0)
    names = ("ambiguous", "ambiguous_converted", "among", "accuracy")
    return dict(zip(names, shares.round(2).tolist(), strict=True))


def _text(forms: Sequence[str], analyses: Sequence[Analysis]) -> Any:
    """An EstNLTK text in which each analysis has a word and a sentence to itself."""
    from estnltk import Layer, Text
    from estnltk.taggers import VabamorfTagger

    text = Text(" ".join(forms))
    words, sentences = (
        Layer("words", text_object=text),
        Layer("sentences", enveloping="words", text_object=text),
    )
    attributes = VabamorfTagger.output_attributes
    morph = Layer("morph_analysis", attributes, text_object=text, parent="words", ambiguous=True)
    starts = bounds_of([len(form) + 1 for form in forms]).tolist()
    for start, form, (lemma, tag, root, ending, clitic) in zip(starts, forms, analyses, strict=False):
        span, (pos, *categories) = (start, start + len(form)), tag.split(":")
        words.add_annotation(span)
        sentences.add_annotation([span])
        plain = lemma.replace("_", "").replace("=", "") or lemma
        parts = {"root": root, "root_tokens": root.split("_"), "ending": ending, "clitic": clitic}
        morph.add_annotation(
            span, normalized_text=form, lemma=plain, partofspeech=pos, form=" ".join(categories), **parts
        )
    for layer in (words, sentences, morph):
        text.add_layer(layer)
    return text


def _to_ud(text: Any) -> list[list[tuple[str, dict[str, str]]]]:
    from estnltk.taggers import UDMorphConverter

    layer = UDMorphConverter(remove_connegatives=False).make_layer(text)
    return [[(a["upostag"], dict(a["feats"] or {})) for a in span.annotations] for span in layer]


def _to_tartu(text: Any) -> list[list[tuple[str, dict[str, str]]]]:
    from estnltk.converters.cg3.CG3_exporter import export_CG3
    from estnltk.taggers.standard.syntax.preprocessing.morph_extended_tagger import MorphExtendedTagger

    MorphExtendedTagger().tag(text)
    features, sentences = FeatureConverter(), read_cg(export_CG3(text), "EstNLTK's conversion")
    return [[(r.pos, parse_feats(features(r))) for r in token.readings] for (token,) in sentences]
