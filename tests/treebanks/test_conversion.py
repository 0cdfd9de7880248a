import pytest

from morphray.models.base.errors import MorphrayError
from morphray.models.data import conllu
from morphray.pipeline.experiments.treebanks.conversion import PARTS, convert

CG = """\
"<s>"

"<Kes>"
\t"kes" L0 P inter rel sg nom @SUBJ #1->2
"<hoidis>"
\t"hoid" Ls V main indic impf ps3 sg ps af <FinV> @FMV #2->0
"<oma>"
\t"oma" L0 P pos sg gen @NN> #3->5
"<s>"
\t"s" L0 A pos sg part typo @AN> #4->5
"<A &amp; {n}>"
\t"A &amp; B" L0 S prop sg part @OBJ #5->2
"<">"
\t\""" Z Quo #6->6
"</s>"

"""
MD = """\
<p>
<s>
Uus Maa{n}s    Uus Maa+s //_S_ prop sg in //
ei    ei+0 //_V_ aux neg //
2    2+0 //_N_ card ? digit //
+    + //_Z_ //
</s>
</p>
"""


def converted(tmp_path, template, kind, extra="", seed=1):
    content = "".join(template.format(n=n) for n in range(30)) + extra
    (tmp_path / "corpus").write_text(content, encoding="utf-8")
    summary = convert([str(tmp_path / "corpus")], kind, str(tmp_path / "out"), seed)
    parts = (conllu.read(str(tmp_path / "out" / f"{part}.conllu")) for part in PARTS)
    return summary, [[[tuple(row[1:6]) for row in s.words] for s in part] for part in parts]


def test_cohorts_become_categories_and_values(tmp_path):
    summary, parts = converted(tmp_path, CG, "cg")
    assert min(s for part in parts for s in part) == [
        ("Kes", "kes", "P", "P", "Case=Nom|Number=Sing|PronType=Int,Rel"),
        (
            *("hoidis", "hoidma", "V", "V"),
            "Mood=Ind|Number=Sing|Person=3|Polarity=Pos|Tense=Imp|VerbType=Main|Voice=Act",
        ),
        ("oma", "oma", "P", "P", "Case=Gen|Number=Sing|PronType=Poss"),
        ("s", "s", "A", "A", "Case=Par|Degree=Pos|Number=Sing"),
        ("A & 0", "A & B", "S", "S", "Case=Par|NounType=Prop|Number=Sing"),
        ('"', '"', "Z", "Z", "Punct=Quo"),
    ]
    assert summary.unknown == {"typo": 30}


def test_md_s_lines_become_categories_and_values(tmp_path):
    _, parts = converted(tmp_path, MD, "md")
    assert min(s for part in parts for s in part) == [
        ("Uus Maa0s", "Uus Maa", "S", "S", "Case=Ine|NounType=Prop|Number=Sing"),
        ("ei", "ei", "V", "V", "Polarity=Neg|VerbType=Aux"),
        ("2", "2", "N", "N", "NumForm=Digit|NumType=Card"),
        ("+", "+", "Z", "Z", "_"),
    ]


def test_the_split_is_seeded_and_has_no_sentence_twice(tmp_path):
    untagged = '"<s>"\n"<üht>"\n\t"üks" L0 sg part\n"</s>"\n'
    summary, parts = converted(tmp_path, CG, "cg", CG.format(n=3) + untagged)
    assert [len(part) for part in parts] == [24, 3, 3]
    assert len({tuple(sentence) for part in parts for sentence in part}) == 30
    assert (summary.repeated, summary.untagged, summary.words["dev"]) == (1, 1, 18)
    assert converted(tmp_path, CG, "cg")[1] == parts != converted(tmp_path, CG, "cg", seed=2)[1]


@pytest.mark.parametrize(("template", "kind"), [(MD, "cg"), (CG, "md")])
def test_the_other_format_is_refused_with_its_line(tmp_path, template, kind):
    with pytest.raises(MorphrayError, match="corpus, line 1: expected"):
        converted(tmp_path, template, kind)
