# Tables 2 and 3 of Tkachenko and Sirts (2018), "Neural Morphological Tagging for Estonian", with their figures.
rows:
  MC:
    recipe: mc-{preset}
    published: {UD: 94.43, EDT: 95.60, MD: 97.00}
  MC+Emb-Tag:
    recipe: mc-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: emb-tag}}
    published: {UD: 95.01, EDT: 96.01, MD: 98.02}
  MC+Emb-Cat:
    recipe: mc-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: emb-cat}}
    published: {UD: 95.02, EDT: 96.06, MD: 98.03}
  MC+Atn-Tag:
    recipe: mc-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: atn-tag}}
    published: {UD: 94.59, EDT: 95.61, MD: 97.80}
  MC+Atn-Cat:
    recipe: mc-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: atn-cat}}
    published: {UD: 94.72, EDT: 95.61, MD: 97.82}
  Seq:
    recipe: seq-{preset}
    published: {UD: 94.32, EDT: 95.37, MD: 96.85}
  Seq+Emb-Tag:
    recipe: seq-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: emb-tag}}
    published: {UD: 95.19, EDT: 95.92, MD: 98.00}
  Seq+Emb-Cat:
    recipe: seq-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: emb-cat}}
    published: {UD: 95.19, EDT: 95.93, MD: 97.96}
  Seq+Atn-Tag:
    recipe: seq-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: atn-tag}}
    published: {UD: 94.78, EDT: 95.75, MD: 97.94}
  Seq+Atn-Cat:
    recipe: seq-{preset}
    changes: {analyser: vabamorf-disambiguated, tagger: {analyses: atn-cat}}
    published: {UD: 94.71, EDT: 95.67, MD: 97.95}
  Vabamorf:
    baseline: vabamorf
    published: {EDT: 79.17, MD: 90.22}
  MarMoT:
    published: {UD: 92.03, EDT: 93.01, MD: 95.23}
  Default:
    recipe: et
    changes: {teacher: null, grammar: null}
  Large:
    recipe: et
    size: large
    # UD 2.2 is smaller than the recipe's own data, so it takes three epochs for as many steps.
    changes: {grammar: null, schedule: {epochs: 3}}
compared: [MC, MC+Emb-Cat]
corpora:
  UD:
    format: conllu
    published_f1:
      POS: [87.83, 88.18]
      Number: [98.06, 98.52]
      Case: [94.46, 95.26]
      Voice: [98.68, 98.88]
      Tense: [93.62, 93.70]
      Polarity: [99.30, 99.22]
      Mood: [87.82, 89.99]
      Person: [96.04, 96.06]
      Degree: [95.39, 95.93]
      VerbForm: [98.53, 98.59]
      NumForm: [84.20, 87.08]
      NumType: [91.25, 91.69]
      Abbr: [89.94, 89.58]
      PronType: [89.97, 89.25]
      AdpType: [89.28, 88.94]
      Connegative: [99.10, 98.76]
      Poss: [95.87, 95.44]
      Reflex: [93.68, 92.55]
      Hyph: [99.03, 98.00]
  EDT:
    format: cg
    rows: [MC, MC+Emb-Cat, Vabamorf, Default]
    published_f1:
      POS: [90.54, 91.17]
      Number: [98.42, 98.86]
      Case: [95.25, 95.52]
      NounType: [97.15, 97.62]
      Punct: [96.49, 96.60]
      VerbType: [97.26, 97.37]
      Voice: [96.33, 96.80]
      Tense: [96.82, 97.10]
      Polarity: [99.15, 99.32]
      Mood: [93.64, 95.80]
      Person: [97.22, 97.80]
      Degree: [95.90, 96.02]
      VerbForm: [96.82, 97.00]
      NumForm: [89.68, 91.94]
      NumType: [95.59, 96.22]
      Abbr: [97.58, 98.22]
      PronType: [95.35, 97.28]
  MD:
    format: md
    rows: [MC, MC+Emb-Cat, Vabamorf, Default]
    published_f1:
      POS: [93.34, 95.12]
      Number: [98.73, 99.16]
      Case: [96.05, 98.31]
      NounType: [97.38, 98.40]
      Punct: [100.00, 100.00]
      VerbType: [96.96, 97.39]
      Voice: [97.62, 98.02]
      Tense: [97.44, 97.56]
      Polarity: [99.03, 99.29]
      Mood: [95.93, 99.07]
      Person: [97.65, 98.56]
      Degree: [96.98, 98.41]
      VerbForm: [97.41, 98.07]
      NumForm: [97.33, 97.91]
      NumType: [97.87, 98.53]
      Abbr: [95.78, 95.34]
