"""The lemmatizer's and the selector's files of a format-1 model, rewritten as format 2.

Format 1 did not store the rankers' templates. They are listed here as that release had them, in its order,
which seeds their hashes. Nothing in these lists may change.
"""

import json
from pathlib import Path

import pyarrow as pa
from safetensors.numpy import load_file, save_file

from morphray.models.lemmatizers.ranker import storage

_RENAMED = {
    "/chooser/proposer/memory/": "/chooser/generator/dictionary/",
    "/chooser/proposer/": "/chooser/generator/",
    "/caser/": "/truecaser/",
    "/marker/joints/": "/marker/splitter/",
    "/attacher/habits/": "/particle_ranker/counts/",
    "/attacher/": "/particle_ranker/",
}
_TEMPLATES = {
    "chooser": """
        support selected_tags, support selected_tags upos shape, support unchanged tag,
        support analyser_tags upos, analyser_tags tag, unchanged tag, unchanged upos shape support,
        count_as_upos support, seen_as_upos count upos, seen_as_upos unchanged tag,
        head_count upos seen_as_upos, listed upos unchanged, listed seen shape, ending2 upos, ending3 upos,
        ending4 upos, same_initial support upos, shorter tag, shorter ending1 form_ending2 tag,
        shorter ending2 form_ending3 upos, tag_count tag_share analysed,
        tag_repeated tag_share support analysed, upos_count upos_share tag_known,
        upos_repeated upos_share support tag_known, form_count form_share upos_known,
        form_repeated form_share support upos_known, tag_share tag_part_of_form, tag_rule analysed,
        tag_rule_longest tag_rule_applies tag_rule_length, upos_rule analysed,
        upos_rule_longest upos_rule_applies upos_rule_length, analysis_rule analysed,
        analysis_rule_longest analysis_rule_applies analysis_rule_length
    """,
    "truecaser": """
        like_form setting, kind upos, kind setting upos, kind shape tag, support shape,
        support kind setting upos, count_as_upos shape, count_as_upos like_form upos, count like_form setting,
        listed kind setting upos, listed like_form shape, hyphen_at like_form setting,
        hyphenated acronym kind shape, hyphenated like_form setting upos, kind shape length upos,
        kind ending3 upos, kind lemma shape
    """,
    "marker": """
        mark hinted next_mark, mark hinted next_mark upos, mark head inner, mark head upos hinted,
        mark modifier, mark modifier hinted upos, mark before_cut hinted_here, mark around_cut,
        mark ending4 upos inner, mark ending4 head_length hinted, mark head_count hinted inner,
        mark head_as_modifier hinted inner, mark modifier_count hinted_here,
        mark head_as_upos head_is_lemma inner, mark modifier_as_lemma modifier_seen later_edit,
        mark head_length head_listed inner, mark modifier_length modifier_listed,
        mark modifier_listed head_listed whole_listed upos,
        mark modifier_known head_known modifier_listed head_listed, edit upos hyphenated, edit before_cut,
        rule
    """,
    "particle_ranker": """
        side distance verb_tag, side tag, side tag next_upos, side next_tag, side previous_upos upos,
        side verbs_between symbols_between, side verbs_between verb_tag, none count_apart upos,
        none count_together listed, none count_as_particle, none form tag, none form verb, none verb
    """,
}


def migrate_lemmatizer(folder: Path) -> None:
    """`folder` is a copy of the model. Its config is read, but needs no change."""
    for suffix in (".json", ".safetensors"):
        (folder / f"fit{suffix}").rename(folder / f"selector{suffix}")
    templates = {f"/{step}/ranker": listed.split(",") for step, listed in _TEMPLATES.items()}
    _rewrite(folder / "lemmatizer.safetensors", templates)
    guessing = json.loads((folder / "config.json").read_bytes())["lemmatizer"]["guessing"]
    if guessing and guessing["guesser"]["kind"] == "edit-trees":
        categories = json.loads((folder / "guesser.json").read_bytes())["categories"]
        of_trees = _edit_tree_templates(guessing["guesser"]["wordlist"], len(categories))
        _rewrite(folder / "guesser.safetensors", {"": of_trees})


def _rewrite(path: Path, templates: dict[str, list[str]]) -> None:
    arrays = {_renamed(key): array for key, array in load_file(path).items()}
    for ranker, listed in templates.items():
        arrays |= storage.packed(pa.array([template.strip() for template in listed]), f"{ranker}/templates")
    path.unlink()  # it may be a link to the original
    save_file(arrays, path)


def _renamed(key: str) -> str:
    for old, new in _RENAMED.items():
        key = key.replace(old, new)
    return key


def _edit_tree_templates(wordlist: bool, n_categories: int) -> list[str]:
    plain = ["tree", "tree form", *(f"tree form_ending{n}" for n in range(1, 8))]
    plain += [f"tree form_beginning{n}" for n in range(1, 5)]
    plain += ["lemma", *(f"ending{n}" for n in range(1, 8)), "beginning3"]
    plain += ["listed", "listed tree", "listed unchanged"] if wordlist else []
    tagged = [*(f"{template} upos" for template in plain), "tree upos feats", "tree form_ending3 upos feats"]
    by_category = [f"{first} upos category{i}" for i in range(n_categories) for first in ("tree", "ending2")]
    return plain + tagged + by_category
