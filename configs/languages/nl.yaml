name: Dutch
common_words: [
  aan, alleen, altijd, bij, daar, dan, dat, deze, dit, doen, dus, echter, een, eerste, gaan, gaat, geen, goed, haar,
  heb, hebben, heeft, heel, hem, het, hij, hoe, hun, iets, ik, jaar, jij, komen, komt, kunnen, maar, maken, meer,
  mijn, moet, moeten, naar, niet, nieuwe, nog, omdat, onder, ons, onze, ook, op, te, tegen, tijdens, toch, toen, tot,
  tussen, twee, uit, van, veel, volgens, voor, waar, wat, weer, wel, werd, wij, worden, wordt, zal, ze, zich, zij,
  zijn, zo, zoals, zonder, zou,
]
segmenter: {}
