name: Estonian
common_words: [
  aasta, aastal, aga, ainult, ehk, ei, enam, enne, ega, hea, ikka, ilma, ise, isegi, juba, järgi, jaoks, ka, kas,
  kes, keegi, kohta, kokku, koos, kui, kuid, kuidas, kuna, kuni, kus, kõige, kõik, küll, ma, meie, midagi, miks,
  mida, mille, mina, minu, mis, mitte, mul, nad, nagu, neid, nende, ning, nii, nüüd, olema, oleks, olen, olid, oli,
  olla, olnud, oma, palju, peab, pole, pärast, rohkem, saa, saab, seda, selle, sellest, sest, siin, siis, ta, teda,
  tema, tuleb, vaid, veel, vastu, väga, või, võib, välja, ära, üks, üle,
]
segmenter: {}
