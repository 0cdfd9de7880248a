kind: cascade
marks: "_=+"

trusted:
  # An unknown word in capitals may as well be an acronym or a keyword, and so stays as it is.
  - {tag: '^(PROPN|X) ', analysis: '^[^+]*$', doubt: true}
  - {tag: '^(PROPN .*Case=Nom.*Number=Sing|X )', analysis: '\+upper'}
  # The guesser cuts `waldorfpedagoogikale` after `pedagoogi`, and so finds no case ending.
  - {tag: '^(NOUN|ADJ|VERB|AUX) ', analysis: '\+guess', doubt: true}
