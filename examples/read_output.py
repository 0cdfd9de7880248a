"""Show the first sentences of an output folder: python examples/read_output.py FOLDER"""

import sys

import pyarrow.dataset

folder = sys.argv[1]
document = pyarrow.dataset.dataset(folder).head(1).to_pylist()[0]
for sentence in document["sentences"][:2]:
    print(f"\n{document['text'][sentence['start'] : sentence['end']]}")
    for word in sentence["words"]:
        print(f"  {word['form']:<20}{word['lemma']:<18}{word['upos']:<7}{word['feats']}")

print(f"""
The output is Parquet with a row for each document. Read it with:

    import pyarrow.dataset
    documents = pyarrow.dataset.dataset({folder!r}).to_table().to_pylist()
    documents[0]["sentences"][0]["words"][0]  # form, start, end, lemma, upos, xpos, feats, ...

To annotate your own files, run `source .venv/bin/activate` and `morphray annotate --help`.""")
