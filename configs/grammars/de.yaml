# German, from the tags of configs/lexicons/de.yaml to those of UD German GSD and STTS.

categories:
  NOM: Case=Nom
  GEN: Case=Gen
  DAT: Case=Dat
  AKK: Case=Acc
  SIN: Number=Sing
  PLU: Number=Plur
  MAS: Gender=Masc
  FEM: Gender=Fem
  NEU: Gender=Neut
  "1": Person=1
  "2": Person=2
  "3": Person=3
  PRÄ: Mood=Ind|Tense=Pres|VerbForm=Fin
  PRT: Mood=Ind|Tense=Past|VerbForm=Fin
  KJ1: Mood=Sub|Tense=Pres|VerbForm=Fin
  KJ2: Mood=Sub|Tense=Past|VerbForm=Fin
  IMP: Mood=Imp|Person=2|VerbForm=Fin
  GRU: Degree=Pos
  KOM: Degree=Cmp
  SUP: Degree=Sup

readings:
  # A guess by a word's end may be wrong, but a compound's head is to be trusted.
  - {match: '\S+ SUB(?!.*:(ADJ|lower|ending|suffix|gender))', tags: [NOUN], features: &nominal [Case, Gender, Number]}
  - {match: '\S+ SUB.*:ADJ(?!.*:lower)', tags: [NOUN], features: [Case, Number]}
  - {match: '\S+ SUB(?!.*:(ending|suffix)).*:lower', tags: [NOUN], features: *nominal, rare: true}
  - {match: '\S+ SUB.*:gender', tags: [NOUN NN], features: *nominal}
  - {match: '\S+ EIG.*:lower', tags: [PROPN], rare: true}
  - {match: '\S+ EIG', tags: [PROPN, NOUN]}

  # The present subjunctive is told from the indicative only in the third person singular, and in `sein`.
  - {match: '(?!sein )\S+ VER(:AUX|:MOD)?:(1:SIN|[13]:PLU):KJ1'}
  - {match: '\S+ VER.*:IMP.*:(prefix|NEB)'}
  - {match: 'werden VER.*:IMP', tags: [AUX VAIMP], features: &verbal [Mood, Number, Person, Tense, VerbForm], complete: true}
  - {match: '(sein|haben) VER.*:IMP', tags: [AUX VAIMP, VERB VAIMP], features: *verbal, complete: true}
  - {match: '\S+ VER:IMP', tags: [VERB VVIMP], features: *verbal, complete: true}
  - {match: 'sein VER.*:3:PLU:KJ1', tags: [AUX VAFIN Mood=Sub|Number=Plur|Person=3|Tense=Pres|VerbForm=Fin, AUX VAFIN Mood=Imp|Person=2|Polite=Form|VerbForm=Fin], complete: true}
  - {match: 'werden VER.*:[123]:', tags: [AUX VAFIN, VERB VAFIN, AUX VAFIN Voice=Pass, VERB VAFIN Voice=Pass], features: *verbal, complete: true}
  - {match: '(sein|haben) VER.*:[123]:', tags: [AUX VAFIN, VERB VAFIN], features: *verbal, complete: true}
  - {match: '(dürfen|können|mögen|müssen|sollen|wollen) VER.*:[123]:', tags: [AUX VMFIN, VERB VMFIN], features: *verbal, complete: true}
  - {match: '\S+ VER(:MOD)?:3:PLU:PRÄ(?!:NEB|:prefix)', tags: [VERB VVFIN Mood=Ind|Number=Plur|Person=3|Tense=Pres|VerbForm=Fin, VERB VVFIN Mood=Imp|Person=2|Polite=Form|VerbForm=Fin], complete: true}
  - {match: '\S+ VER(:MOD)?:[123]:', tags: [VERB VVFIN], features: *verbal, complete: true}
  - {match: '(sein|haben|werden) VER.*:INF', tags: [AUX VAINF VerbForm=Inf, VERB VAINF VerbForm=Inf]}
  - {match: '(dürfen|können|mögen|müssen|sollen|wollen) VER.*:INF', tags: [AUX VMINF VerbForm=Inf, VERB VMINF VerbForm=Inf]}
  - {match: '\S+ VER(:MOD)?:INF', tags: [VERB VVINF VerbForm=Inf]}
  - {match: '\S+ VER:EIZ', tags: [VERB VVIZU VerbForm=Inf]}
  - {match: '(sein|haben|werden) VER.*:PA2', tags: [AUX VAPP VerbForm=Part, VERB VAPP VerbForm=Part]}
  - {match: '(dürfen|können|mögen|müssen|sollen|wollen) VER.*:PA2', tags: [AUX VMPP VerbForm=Part, VERB VMPP VerbForm=Part, ADJ]}
  - {match: '\S+ VER.*:PA2', tags: [VERB VVPP VerbForm=Part, ADJ]}
  - {match: '\S+ (VER.*:PA1|PA[12]:PRD)', tags: [ADJ, ADV, VERB _ VerbForm=Part]}

  - {match: '(ander|viel|wenig|einig)\w* ADJ:PRD', tags: [ADJ, ADV, DET, PRON]}
  - {match: '\S+ ADJ:PRD', tags: [ADJ, ADV]}
  - {match: '(ander|viel|wenig|meist|solch|einig|beide?|selbe?|sämtlich|jeglich|etlich)\w* ADJ', tags: [ADJ, DET, PRON], features: *nominal}
  - {match: '\S+ (ADJ|PA1|PA2):(NOM|GEN|DAT|AKK)(?!.*:(ending|suffix))', tags: [ADJ ADJA], features: *nominal}

  - {match: '\S+ PRO:POL', tags: [PRON PPER Person=2|Polite=Form|PronType=Prs], features: [Case], complete: true}
  - {match: 'es PRO:PER', tags: [PRON PPER Gender=Neut|Number=Sing|Person=3|PronType=Prs], features: [Case], complete: true}
  - {match: '(ich|wir|du|ihr|er|sie) PRO:PER', tags: [PRON PPER PronType=Prs], features: &personal [Case, Gender, Number, Person], complete: true}
  - {match: '(ich|wir|du|ihr) PRO:REF', tags: [PRON PRF PronType=Prs|Reflex=Yes], features: *personal, complete: true}
  - {match: 'sich PRO:REF', tags: [PRON PRF Reflex=Yes], features: [Case]}
  # GSD gives a possessive its noun's gender in the plural too.
  - match: 'mein PRO:POS:\w+:PLU(?!.*STV)'
    tags:
      - DET PPOSAT Gender=Masc|Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Fem|Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Neut|Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs
    features: *nominal
    complete: true
  - match: 'unser PRO:POS:\w+:PLU(?!.*STV)'
    tags:
      - DET PPOSAT Gender=Masc|Number[psor]=Plur|Person=1|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Fem|Number[psor]=Plur|Person=1|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Neut|Number[psor]=Plur|Person=1|Poss=Yes|PronType=Prs
    features: *nominal
    complete: true
  - match: 'dein PRO:POS:\w+:PLU(?!.*STV)'
    tags:
      - DET PPOSAT Gender=Masc|Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Fem|Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Neut|Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs
    features: *nominal
    complete: true
  - match: 'euer PRO:POS:\w+:PLU(?!.*STV)'
    tags:
      - DET PPOSAT Gender=Masc|Number[psor]=Plur|Person=2|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Fem|Number[psor]=Plur|Person=2|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Neut|Number[psor]=Plur|Person=2|Poss=Yes|PronType=Prs
    features: *nominal
    complete: true
  - match: 'Ihr PRO:POS:\w+:PLU(?!.*STV)'
    tags:
      - DET PPOSAT Gender=Masc|Person=2|Polite=Form|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Fem|Person=2|Polite=Form|Poss=Yes|PronType=Prs
      - DET PPOSAT Gender=Neut|Person=2|Polite=Form|Poss=Yes|PronType=Prs
    features: *nominal
    complete: true
  - {match: 'mein PRO:POS.*STV', tags: ['PRON PPOSS Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs'], features: *nominal, complete: true, rare: true}
  - {match: 'dein PRO:POS.*STV', tags: ['PRON PPOSS Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs'], features: *nominal, complete: true, rare: true}
  - {match: '\S+ PRO:POS.*STV', tags: [PRON PPOSS Poss=Yes], rare: true}
  - {match: 'mein PRO:POS', tags: ['DET PPOSAT Number[psor]=Sing|Person=1|Poss=Yes|PronType=Prs'], features: *nominal, complete: true}
  - {match: 'unser PRO:POS', tags: ['DET PPOSAT Number[psor]=Plur|Person=1|Poss=Yes|PronType=Prs'], features: *nominal, complete: true}
  - {match: 'dein PRO:POS', tags: ['DET PPOSAT Number[psor]=Sing|Person=2|Poss=Yes|PronType=Prs'], features: *nominal, complete: true}
  - {match: 'euer PRO:POS', tags: ['DET PPOSAT Number[psor]=Plur|Person=2|Poss=Yes|PronType=Prs'], features: *nominal, complete: true}
  - {match: 'Ihr PRO:POS', tags: [DET PPOSAT Person=2|Polite=Form|Poss=Yes|PronType=Prs], features: *nominal, complete: true}
  - {match: '\S+ PRO:POS', tags: [DET PPOSAT Person=3|Poss=Yes], features: *nominal}
  - {match: '(euer|unser) PRO:PER'}
  - {match: 'der ART', tags: [DET ART], features: *nominal}
  - {match: 'ein ART', tags: [DET ART, PRON, NUM], features: *nominal}
  - {match: 'der PRO:\w+:GEN', tags: [PRON, DET]}
  - {match: 'der PRO', tags: [PRON], features: *nominal}
  - {match: '(dies|jen|jed|kein|welch|manch|solch|all)\w* PRO:\w+:(NOM|GEN|DAT|AKK):(SIN|PLU)', tags: [DET, PRON], features: *nominal}
  - {match: 'wer PRO', tags: [PRON, ADV]}
  - {match: '\S+ (PRO|ART)', tags: [DET, PRON, ADJ, ADV]}

  - {match: '\S+ INJ', tags: [INTJ], complete: true}
  - {match: '(ja|nein|bitte|danke|doch) (ADV|NEG|KON)', tags: [ADV ADV, INTJ PTKANT, CCONJ KON]}
  - {match: '\S+ (ADV|PRP|KON|NEG|ZUS)', tags: [ADV, ADP, ADJ, CCONJ, SCONJ, PART, DET, PRON]}
  - {match: '\S+ ZAL', tags: [NUM]}

fallbacks:
  PROPN: '[A-ZÄÖÜ].*|.*-[A-ZÄÖÜ].*'
  ADJ ADJA: '[A-ZÄÖÜ].*er'  # Kölner
  # Any infinitive can be made a noun.
  NOUN _ Gender=Neut|Number=Sing: '[A-ZÄÖÜ][a-zäöüß]*(en|ln|rn)'

shapes:
  SYM XY: '[:;]-?[()DP]+|\^\^|<3|[xX]D+|[\U0001F300-\U0001FAFF☀-➿][\U0001F300-\U0001FAFF☀-➿\uFE0F\u200D]*'
  X XY: '(https?://|www\.)\S+|\S+@\S+\.\w+'

overrules: [NOUN, VERB, AUX]

sets:
  start: {form: '|["„“”»«(:–-]|''+'}
  # What may stand before a verb that opens its clause.
  before_verb: {form: '(?i)|["„“”»«()\[:;,.!?…–—*•-]+|und|oder|aber|sondern|bitte|dann|also|so|jetzt|nun|na|ach|ja|doch|einfach|komm|los|mal|nur'}
  clause_edge: {form: '(?i)["„“”»«():;,.!?…–—-]+|und|oder|aber|sondern|denn'}
  punctuation: {form: '|["„“”»«():;,.!?…–—-]+'}
  stop: {form: '["“”»«:;.!]+'}
  sentence_end: {form: '[.!?]'}
  um: {form: 'um|darum'}
  phrase_end: {form: '[.!?,;]|ist|sind|war|waren|und|oder'}
  und: {form: und}
  polite_imperative: {all: 'Mood=Imp\|Person=2\|Polite'}
  question: {form: '[!?]*\?[!?]*'}
  exclamation: {form: '!+'}
  comma: {form: ','}
  hyphen: {form: '-'}
  letterless: {form: '[^\w]{1}(?<![\U0001F300-\U0001FAFF☀-➿])'}
  capitalised: {form: '[A-ZÄÖÜ].*'}
  lower_case: {form: '[a-zäöü][^A-ZÄÖÜ]*'}
  pronoun: {form: '(?i)ich|mich|mir|wir|uns|du|dich|dir|ihr|euch|er|ihn|ihm|es|sie|ihnen|(dein|ihr|unser|eue?r)(e[mnrs]?)?|mein(e[mrs])?|d(er|ie|as|e[mn])'}
  bitte: {form: '[Bb]itte'}
  answer: {form: '(?i)ja|nein|danke|bitte|doch'}

  ich: {form: '(?i)ich'}
  wir: {form: '(?i)wir'}
  ich_or_wir: {form: '(?i)ich|wir'}
  du: {form: '(?i)du'}
  ihr: {form: '(?i)ihr'}
  ihr_subject: {form: '(?i)ihr', all: 'Case=Nom.*Person=2\|PronType'}
  polite_sie: {form: Sie}
  er: {form: '(?i)er|man'}
  subject: {form: '(?i)ich|du|er|wir|man|jemand|irgendjemand|irgendwer'}
  not_imperative_subject: {form: '(?i)ich|er|wir|man|jemand'}
  other_subject: {form: '(?i)ich|du|er|wir|man|jemand|niemand|wer|sie|es'}
  impersonal: {form: "(?i)es|'s|das|dies"}
  dich: {form: '(?i)dich|dir|dein(e[mnrs]?)?'}
  euch: {form: '(?i)euch|euer|eure[mnrs]?'}
  mein: {form: '(?i)mein(e[mnrs]?)?'}
  mich: {form: '(?i)mich|mir'}
  object: {form: 'dich|dir|Dich|Dir|mich|mir|uns|euch|ihn|ihm|es|den|die|das|dieses|diesen|diese|ein|einen|eine|[Dd]ein(e|en)?|meine?n?|unser(e|en)?|keinen?|bitte|doch|mal|nicht|nie|niemals|jetzt|einfach|hier'}
  request: {form: 'bitte|mal|euch|euer|eure[mnrs]?'}
  subjunction: {form: '(?i)wenn|dass|daß|ob|weil|falls|bevor|damit|obwohl|sobald|solange|nachdem|wie|was|wo|wann|warum'}
  adverb: {form: '(?i)wo|wann|warum|wieso|weshalb|wohin|woher|wofür|womit|wovon|worüber|wozu|wie|was|wen|wem|hier|dort|da|dann|jetzt|nun|heute|morgen|so|oft|lange|bald|unten|oben|vielleicht|sicher|natürlich|außerdem|deshalb|dazu|damit|dafür'}

  verb: {all: '^(VERB|AUX) '}
  finite: {all: 'VerbForm=Fin'}
  may_be_finite: {any: 'VerbForm=Fin'}
  second_singular: {all: 'Number=Sing\|Person=2\|.*VerbForm=Fin'}
  may_be_second_singular: {any: 'Number=Sing\|Person=2\|.*VerbForm=Fin'}
  second_plural: {all: 'Number=Plur\|Person=2\|.*VerbForm=Fin'}
  may_be_second_plural: {any: 'Mood=(Ind|Sub)\|Number=Plur\|Person=2'}
  may_be_third_singular: {any: 'Mood=Ind\|Number=Sing\|Person=3'}
  first_singular: {all: 'Number=Sing\|Person=1\|.*VerbForm=Fin'}
  first_plural: {all: 'Number=Plur\|Person=1\|.*VerbForm=Fin'}
  imperative: {all: 'Mood=Imp\|Number=Sing'}
  # Verbs whose dative object often stands where a subject might: `Das gefällt ihr`.
  takes_dative: {form: '(?i)geht|fehlt|gehört|steht|passt|paßt|tut|schmeckt|bleibt|scheint|gelingt|liegt|droht|folgt|genügt|reicht|nützt|schadet|dient|passiert|begegnet|ähnelt|gebührt'}
  # Verbs that far more often drop their `ich` than give an order: `Hoffe, das hilft`.
  drops_ich: {form: '(?i)habe?|hoffe?|brauche?|wünsche?|kenne?|verstehe?|meine|fürchte|gratuliere|wohne|heiße|besitze|vermute|schätze|bezweifle|weiß|möchte|wäre?|würde?|hätte?'}
  may_drop_ich: {form: '(?i)habe?|suche|finde?|denke|glaube|freue?|werde?|verkaufe|biete|komme|fahre|arbeite|liebe|danke|bitte|grüße|stimme|muss|kann|tausche|verschenke|vermiete|sitze|lebe|überlege|frage|fühle|bedanke'}
  orders_with_force: {form: '(?i)denke?|glaube?|finde|komme|fahre|arbeite|lebe|frage|überlege|werde|habe?'}
  reflexive_verb: {form: '(?i)freue?|frage?|fühle?|bedanke|melde|erinnere|entschuldige'}
  drops_es: {form: '(?i)klingt|macht|freut|lohnt|funktioniert|klappt|stimmt|kommt|hört|wird|bringt|kostet|dauert|interessiert|wundert|nervt|erinnert|wirkt'}
  not_a_verb: {form: '(?i)bitte|danke|mal|ein|eine|meine|heute|ohne|liebe|lange|gerade|eben|wohl|ende|weh|halt|gleich|nah|nahe|lang|schnell|klar|ruhig|still|sicher|willkommen|weg|zeit|recht|hoch|los|fort|wegen'}

  noun: {any: '^NOUN '}
  surely_noun: {form: '[A-ZÄÖÜ].*', all: '^NOUN '}
  nominal: {any: '^(NOUN|PROPN|ADJ ADJA)'}
  adjective: {any: 'ADJA', form: '[a-zäöü].*(e|en|er|em|es)'}
  surely_adjective: {all: 'ADJA|^(VERB|AUX) ', any: 'ADJA'}
  determiner: {any: '^DET \S+ Case', form: '(?i)d(er|ie|as|e[mns])|(dies|jen|jed|welch|manch|all)e[mnrs]?|([dkms]?ein|unser|ihr|eue?r)(e[mnrs]?)?'}
  possessive: {any: PPOSAT}
  preposition: {form: '(?i)an|auf|aus|bei|durch|für|gegen|in|mit|nach|ohne|über|um|unter|von|vor|zu|zwischen'}
  dative_preposition: {form: '(?i)aus|bei|mit|von|seit'}
  accusative_preposition: {form: '(?i)für|gegen|durch'}
  local_preposition: {form: '(?i)in|auf|an|unter|hinter|neben|zwischen|vor|über'}
  # The lexicon lacks a common use of these.
  unlisted_use: {form: '(?i)all|lange|paar|dank|voller|super|top|klasse|spitze|vorhanden|bereit|zufrieden|unsre[mnrs]?|unser[mn]'}
  was: {form: '(?i)was'}
  in_noun_phrase: {any: '^(DET|PRON) \S+ Case'}

rules:
  # GSD splits words at hyphens, and gives the first parts the last one's features.
  - {release: true, when: [1 hyphen, 0 capitalised]}
  - {release: true, when: [0 letterless]}
  - {select: '^(PRON|DET) ', when: [0 pronoun, 0 lower_case]}
  - {select: '^(PRON|DET) ', when: [0 pronoun, -1 start]}
  - {remove: '^(NOUN|PROPN)', when: [0 lower_case, around capitalised]}
  - {remove: '^PROPN', when: [-1 start, 0 verb]}

  # The polite pronouns are told by their capital, except at the start of a sentence.
  - {select: 'Polite=Form.*PronType|Person=2\|PronType', when: [0 capitalised, not -1 start]}
  - {remove: 'Mood=Imp\|Person=2\|Polite', when: [not 1 polite_sie]}

  # An imperative opens its clause, and has no subject of the first or third person.
  - {remove: 'Mood=Imp', when: [not -1 before_verb]}
  - {remove: 'Mood=Imp', when: [1 not_imperative_subject]}
  - {remove: 'Mood=Imp', when: [-1 start, right question until punctuation]}

  # A verb of the first or second person needs its pronoun, unless it opens a clause.
  - {remove: 'Number=Sing\|Person=1\|Tense', when: [not around ich, not -1 before_verb]}
  - {remove: 'Number=Plur\|Person=1\|Tense', when: [not around ich_or_wir]}
  - {remove: 'Number=Sing\|Person=2\|Tense', when: [not around du]}
  - {remove: 'Number=Plur\|Person=2\|Tense', when: [not around ihr]}

  # A word before a subject pronoun at the start of a sentence is its verb: `Weiß jemand`.
  - {select: 'VerbForm=Fin', when: [-1 start, 1 subject, not 0 not_a_verb]}
  - {select: 'VerbForm=Fin', when: [-2 start, -1 subject, not 0 not_a_verb, not 0 nominal]}
  - {select: 'Number=Sing\|Person=1', among: 'VerbForm=Fin', when: [around ich until clause_edge]}
  - {select: 'Number=Plur\|Person=1', among: 'VerbForm=Fin', when: [around wir until clause_edge]}
  - {select: 'Number=Sing\|Person=2\|Tense', among: 'VerbForm=Fin', when: [around du until clause_edge]}
  - {select: 'Number=Sing\|Person=3', among: 'VerbForm=Fin', when: [around er until clause_edge]}

  # `ihr` is a subject beside a verb of the second person plural, and otherwise a dative or a possessive.
  - {remove: 'Number=Plur\|Person=2\|PronType', when: [0 ihr, not around may_be_second_plural]}
  - {remove: 'Number=Plur\|Person=2\|PronType', when: [0 ihr, -1 preposition]}
  - {remove: 'Number=Plur\|Person=2\|PronType', when: [0 ihr, around subject until clause_edge]}
  - {select: &ihr 'Number=Plur\|Person=2\|PronType', when: [0 ihr, around second_plural until clause_edge, not -2 start]}
  - {select: *ihr, when: [0 ihr, -1 second_plural, right question until stop]}
  - {select: *ihr, when: [0 ihr, around euch until clause_edge, not 1 nominal]}
  - {select: *ihr, when: [0 ihr, -1 start, 1 may_be_second_plural, not 1 takes_dative, not 1 nominal]}
  - {select: *ihr, when: [0 ihr, -1 may_be_second_plural, -2 adverb, not -1 takes_dative, not 1 nominal, not around other_subject until clause_edge]}
  - {select: *ihr, when: [0 ihr, -1 may_be_second_plural, -2 start, right question until stop, not -1 takes_dative, not 1 nominal]}
  - {select: *ihr, when: [0 ihr, -1 subjunction, right may_be_second_plural until clause_edge, not 1 nominal, not right takes_dative until clause_edge]}
  - {select: 'Number=Plur\|Person=2\|Tense', among: 'VerbForm=Fin', when: [around ihr_subject until clause_edge]}
  - {select: 'VerbForm=Fin', when: [1 ihr_subject, 0 may_be_second_plural]}
  - {select: 'VerbForm=Fin', when: [-1 ihr_subject, -2 start, 0 may_be_second_plural]}

  # A verb that opens a sentence without a subject gives an order, or has dropped its `ich`.
  - {select: 'Number=Sing\|Person=1\|Tense', when: [-1 start, 0 drops_ich, 1 object, not 1 impersonal, not around dich, not right exclamation]}
  - {select: 'Number=Sing\|Person=1\|Tense', when: [-1 start, 0 reflexive_verb, 1 mich, right sentence_end, not right exclamation, not around dich]}
  - {select: &order 'Mood=Imp\|Number=Sing', when: [-1 start, 0 verb, not 0 drops_ich, not 0 may_drop_ich, not 1 mein, not right ich until punctuation]}
  - {select: *order, when: [-1 start, 1 object, not 0 not_a_verb, not 0 drops_ich, not 0 may_drop_ich, not 1 mein, not right finite until clause_edge, not 0 adjective, not right ich until punctuation]}
  - {select: *order, when: [-1 start, 0 may_drop_ich, not 0 not_a_verb, not 0 drops_ich, 1 dich, right exclamation]}
  - {select: *order, when: [-1 start, 0 verb, 0 orders_with_force, not 0 drops_ich, not 1 comma, not around ich, not around mein, right exclamation]}
  - {select: *order, when: [-1 bitte, 0 verb]}
  - {select: *order, when: [-1 before_verb, 0 verb, 1 request, not around ich]}
  - {select: *order, when: [-1 clause_edge, 0 verb, left imperative, not around ich, not 0 drops_ich, not 0 may_drop_ich]}
  - {select: *order, when: [-1 comma, 0 verb, 1 object, not 1 impersonal, around du, not around ich, not 0 drops_ich, not 0 may_drop_ich]}
  - {select: 'Number=Sing\|Person=1\|Tense', when: [-1 start, 0 reflexive_verb, 1 mich, right sentence_end, not right exclamation, not around dich]}
  - {select: &orders 'Mood=Imp\|Number=Plur', when: [-1 before_verb, 0 verb, not 0 may_be_third_singular, not around ihr]}
  - {select: *orders, when: [-1 start, 1 request, not around ihr, not 0 takes_dative, not right other_subject until clause_edge, not right impersonal until clause_edge, right exclamation]}
  - {select: *orders, when: [-1 start, 0 verb, 1 euch, not around ihr, not 0 takes_dative, not right other_subject until clause_edge, not right question]}
  - {select: *orders, when: [-1 start, 0 verb, 1 object, not 1 impersonal, not 0 takes_dative, not 0 drops_es, not around ihr, right exclamation, not right question]}
  - {select: *orders, when: [-1 bitte, -2 start, 0 verb, not around ihr]}
  - {select: &please 'Mood=Imp\|Person=2\|Polite', when: [-1 start, 1 polite_sie]}
  - {select: *please, when: [-1 bitte, 1 polite_sie]}
  - {select: *please, when: [1 polite_sie, 2 bitte]}
  - {select: *please, when: [-1 und, 1 polite_sie, left polite_imperative]}
  - {select: 'Mood=Ind', among: 'Person=2\|Tense=Pres'}
  - {remove: 'VerbForm=Fin', when: [0 bitte, not around ich until clause_edge, not 1 um]}
  - {select: '^ADV', when: [0 bitte, -1 start, 1 may_be_finite]}

  # A pronoun of the first or second person is reflexive where the subject is the same person.
  - {select: 'Sing\|Person=1.*Reflex', when: [around ich until clause_edge]}
  - {select: 'Plur\|Person=1.*Reflex', when: [around wir until clause_edge]}
  - {select: 'Sing\|Person=2.*Reflex', when: [around du until clause_edge]}
  - {select: 'Sing\|Person=2.*Reflex', when: [around second_singular until clause_edge]}
  - {select: 'Plur\|Person=2.*Reflex', when: [around second_plural until clause_edge]}
  - {remove: 'Sing\|Person=1.*Reflex', when: [not around ich, not around first_singular, not -1 may_be_finite]}
  - {remove: 'Sing\|Person=2.*Reflex', when: [not around du, not around may_be_second_singular]}
  - {remove: 'Sing\|Person=2.*Reflex', when: [around not_imperative_subject until clause_edge]}
  - {remove: 'Plur\|Person=2.*Reflex', when: [around subject until clause_edge]}

  - {select: 'PTKANT|^INTJ', when: [0 answer, -1 start, 1 punctuation]}
  - {select: '^INTJ', when: [-1 punctuation, 1 punctuation]}
  - {remove: 'PPOSS', when: [not 1 phrase_end]}
  - {select: 'PPOSS', when: [0 possessive, not 0 ihr, not 0 verb, not 0 may_be_finite, 1 sentence_end]}

  - {release: true, when: [0 unlisted_use]}

  # A preposition governs the case of its noun phrase, within which all words agree.
  - {select: 'Case=Dat', among: 'Case=', when: [-1 dative_preposition, 0 in_noun_phrase]}
  - {select: 'Case=Acc', among: 'Case=', when: [-1 accusative_preposition, 0 in_noun_phrase, not left was until clause_edge]}
  - {select: 'Case=(Acc|Dat)', among: 'Case=', when: [-1 local_preposition, 0 in_noun_phrase]}
  - &article {agree: *nominal, across: surely_adjective, head: surely_noun, when: [0 determiner, not -1 comma, not -2 comma, not 0 ihr, not 0 may_be_finite]}
  - {agree: *nominal, across: surely_adjective, head: surely_noun, when: [0 surely_adjective, 0 adjective, not 0 may_be_finite]}
  - *article

variants:
  # Most verbs in -e that open a sentence are imperatives, so only some drop their `ich`.
  - {match: '^Ich (\w+[^e\s]|\w+[^r]te|würde|wäre)', to: '\1', keep: 1, tag: 'Person=1.*Fin', share: 0.03}
  - {match: '^Ich (habe|werde|hoffe|kenne|verstehe|wohne|gebe|nehme|sehe|lese)', to: '\1', keep: 1, tag: 'Person=1.*Fin', share: 0.03}
  - {match: '^Ich (suche|biete|verkaufe|brauche|wünsche|freue|fahre|komme|(?:denke|glaube|finde)(?= ,))', to: '\1', keep: 1, tag: 'Person=1.*Fin', share: 0.12}
  # The text has imperatives of few verbs, so more are made from `Wir teilen` and `Teilen Sie`.
  - match: '^Wir (?!hoff|brauch|wünsch|such|kenn|wiss|versteh|glaub|denk|mein|dank|wohn|bitt|\w*(?:geb|nehm|seh|les|helf|sprech|ess|werf|tret|brech|treff|sterb|werb|empfehl)en )(\w+e)n(?!.* (?:uns|wir|dich|dir|Sie|Ihnen|Ihre?n?)\b)'
    to: '\1'
    keep: 1
    tag: 'VVFIN .*Person=1\|Tense=Pres'
    becomes: &imperative VERB VVIMP Mood=Imp|Number=Sing|Person=2|VerbForm=Fin
    share: 0.6
  - match: '^(?!Wiss|(?i:\w*(?:geb|nehm|seh|les|helf|sprech|ess|werf|tret|brech|treff|werb|empfehl))en )(\w+e)n Sie(?!.* (?:sich|Sie|Ihnen|Ihr\w*)\b)'
    to: '\1'
    tag: 'VVFIN Mood=Imp'
    becomes: *imperative
    share: 0.6
  - {match: '^(?:Das|Es) (\w+t)', to: '\1', keep: 1, tag: 'Person=3.*Fin', share: 0.05}
  # Buttons, headings and recipes give orders in the infinitive: `Zwiebeln schneiden`.
  - match: '^(?:Ich|Du|Er|Wir|Ihr|Sie|Man|Tom) (?:mu(?:ss|ß)t?|müssen|kann(?:st)?|können|soll(?:te)?(?:st|e?n)?|will(?:st)?|wollen|möchte(?:st|n)?) (?!mich |dich |sich |uns |euch |mir |dir )(?:(?:den|die|das|eine?n?|meine?n?|deine?n?|Ihre?n?) )?(\w+)(?=[^,]* \w+n \.$)'
    to: '\1'
    keep: -1
    share: 0.25
  # Letters and advertisements address the reader with a capital.
  - {match: '(?<=\S )d(u|ir|ich|ein(?:e[mnrs]?)?)', to: 'D\1', share: 0.08}
  - {match: '(?<=\S )e(uch|uer|ure[mnrs]?)', to: 'E\1', share: 0.1}
  - {match: '(?<=\S )ihr', to: Ihr, tag: 'Person=2', share: 0.15}
  - {match: '(\w+[dt]) es', to: '\1s', tag: 'VerbForm=Fin', share: 0.04}
  - {match: '([Ww]enn|[Ww]eil|[Oo]b|ich|du|mir|dir) es', to: '\1s', share: 0.01}
  - {match: '(\w+)e es', to: '\1s', tag: 'Person=1.*Fin', share: 0.1}
  - {match: '(\w+[sß]t) du', to: '\1e', tag: 'VerbForm=Fin', share: 0.02}
  - {match: '(?<=\w )es', to: "'s", share: 0.04}
  - {match: '(\w{3,})(?<![lrdt])e(?= ich)|(?<=[Ii]ch )(\w{3,})(?<![lrdt])e', to: '\1\2', tag: 'Person=1.*Fin', share: 0.04}
  - {match: 'ei(ne[mnr]?)', to: '\1', tag: '^(DET|NUM|PRON)', share: 0.008}
  - {match: 'ei(ne[mnr]?)', to: "'\\1", tag: '^(DET|NUM|PRON)', share: 0.002}
  - {match: 'ein', to: n, tag: '^DET', share: 0.005}
  - {match: '(nich|is)t', to: '\1', share: 0.003}
  - {match: 'nichts', to: nix, share: 0.03}
  - {match: 'dass', to: daß, share: 0.005}

n_words: 100000
