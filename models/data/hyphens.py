"""Words that a treebank splits at hyphens (`E`, `-`, `Mail`), made whole as the segmenter leaves them."""

from morphray.models.data.conllu import DEPREL, DEPS, FORM, HEAD, ID, LEMMA, MISC, ConlluSentence


def join_hyphens(sentence: ConlluSentence) -> ConlluSentence:
    """Join words at hyphens with no space before them; a dash after a space stays a word.

    A joined word has its last part's tags, and that part's lemma after the others as written.
    A word that ends in a hyphen (`Ein-` before `und`) is its own lemma. Enhanced dependencies
    and empty nodes of a sentence that changes are dropped.
    """
    groups = _groups(sentence)
    if all(len(group) == 1 for group in groups):
        return sentence
    ids = {part[ID]: str(number) for number, group in enumerate(groups, 1) for part in group}
    ranges = {row[ID].partition("-")[0]: row for row in sentence.rows if "-" in row[ID]}
    rows = []
    for group in groups:
        if token := ranges.get(group[0][ID]):
            rows.append(["-".join(ids.get(end, end) for end in token[ID].split("-")), *token[FORM:]])
        word = _merged(group)
        word[ID], word[HEAD], word[DEPS] = ids[word[ID]], ids.get(word[HEAD], word[HEAD]), "_"
        rows.append(word)
    return ConlluSentence(sentence.comments.copy(), rows)


def _groups(sentence: ConlluSentence) -> list[list[list[str]]]:
    """The rows of the words, gathered into the words to be."""
    words = sentence.words
    contracted = {word[ID] for token, parts in sentence.tokens() if "-" in token[ID] for word in parts}
    glued = [word[ID] not in contracted and "SpaceAfter=No" in word[MISC].split("|") for word in words]
    joins_previous = [False] * len(words)
    for i in range(1, len(words)):
        if words[i][FORM] == "-" and glued[i - 1] and words[i - 1][FORM].removesuffix(".")[-1:].isalnum():
            joins_previous[i] = True
            after = words[i + 1] if glued[i] and i + 1 < len(words) else None
            if after and after[FORM][0].isalnum() and after[ID] not in contracted:
                joins_previous[i + 1] = True
    groups: list[list[list[str]]] = []
    for word, joins in zip(words, joins_previous, strict=True):
        if joins:
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _merged(group: list[list[str]]) -> list[str]:
    if len(group) == 1:
        return group[0].copy()
    last = group[-1]
    truncated = last[FORM] == "-"
    word = (group[-2] if truncated else last).copy()
    start = "".join(part[FORM] for part in group[:-1])
    if word[LEMMA] != "_":
        word[LEMMA] = start + ("-" if truncated else word[LEMMA])
    word[FORM], word[MISC] = start + last[FORM], last[MISC]
    inside = {part[ID] for part in group}
    outward = [part for part in group if part[HEAD] not in inside]
    if outward:
        anchor = max(outward, key=lambda part: (part[HEAD] == "0", part[FORM] != "-", int(part[ID])))
        word[HEAD], word[DEPREL] = anchor[HEAD], anchor[DEPREL]
    return word
