kind: cascade
marks: "_=+"

trusted:
  # `V2ga` is `väga`, even where the tagger takes it for a case of `V2`.
  - {tag: '^(?!PROPN|X |SYM)', analysis: '\+respelt'}
  # An unknown word in capitals may be an acronym or a keyword, so it stays as it is unless it is a plural.
  # `ADULT` is no case of `ADU`.
  - {tag: '^(PROPN|NOUN|X) ', analysis: '^[^+]*$', doubt: true}
  - {tag: '^(PROPN|NOUN|X) (?!.*Number=Plur)', analysis: '\+upper'}
  # The guesser cuts `waldorfpedagoogikale` after `pedagoogi`, and so finds no case ending.
  - {tag: '^(NOUN|ADJ|VERB|AUX) ', analysis: '\+guess', doubt: true}
