# For Morphy's tags, as in LanguageTool's german-pos-dict.

tag_edits:
  - ['^IG:', 'EIG:']
  - [':(SFT|NON|NOA|ART|ALG|NOG|SIG|PLT|DAR|B/S|A|B)(?=:|$)', '']
  - ['^((?:ADJ|PA1|PA2).*):VER$', '\1']
  # An adjective's ending shows its declension, and only nouns have a gender in the plural.
  - ['^((?:ADJ|PA1|PA2).*):(DEF|IND|SOL)$', '\1']
  - ['^((?:ADJ|PA1|PA2|ART|PRO).*:PLU):(MAS|FEM|NEU)', '\1']
  - ['^(SUB.*:PLU):(MAS|FEM|NEU):ADJ$', '\1:ADJ']
  - ['^SUB.*:PLU.*:INF$', '']

junk:
  # Every possessive is also listed under `mein`.
  - '(?!mein)[^\t]+\tmein\t'
  # Words whose lemma is written apart: `instandgesetzt`, `instand gesetzt`.
  - '[^\t ]+\t[^\t]* [^\t]*\t(?!SUB)'
  # Numbers that the lemma spells out: `20-jährig`, `zwanzigjährig`.
  - '[^\t]*\d[^\t]*\t[^\t\d]*\t'

citation_form: 'SUB:NOM:SIN(:MAS|:FEM|:NEU)?( |$)'

additions:
  'PRP:LOK:AKK PRP:LOK:DAT': [in, neben]
  'PRP:LOK:DAT': [von]
  'PRP:MOD:DAT': [zufolge, zuliebe]
  'PRP:MOD:AKK': [für, pro, per, via]
  'PRP:LOK:GEN': [innerhalb, oberhalb, unterhalb, inmitten, längs, unweit]
  'PRP:MOD:GEN': [seitens, zugunsten, zulasten, anhand, mithilfe]
  'ADV:TMP': [bereits, stets]
  'ADV:MOD': [größtenteils, dermaßen, insgeheim]
  'ADV:PRO': [danach, darum, wobei]
  'ZUS': [dar, herab, hinauf]

lower_cased: '^(SUB|EIG)(?!.*:(ADJ|INF))'

respellings:
  - ['ae', 'ä']
  - ['oe', 'ö']
  - ['ue', 'ü']
  - ["['’]s$", 's']

shapes:
  - form: '([:*_/·]-?[iI]|I(?<=[a-zß]I))nnen$'
    lemma: '\1n'
    tags: SUB:AKK:PLU:FEM:gender SUB:DAT:PLU:FEM:gender SUB:GEN:PLU:FEM:gender SUB:NOM:PLU:FEM:gender
  - form: '([:*_/·]-?[iI]|I(?<=erI|orI|ntI|stI))n$'
    lemma: '\1n'
    tags: SUB:AKK:SIN:FEM:gender SUB:DAT:SIN:FEM:gender SUB:GEN:SIN:FEM:gender SUB:NOM:SIN:FEM:gender

nominalisations:
  - tags: ['^(?:ADJ|PA1|PA2):((?:NOM|GEN|DAT|AKK):.*):(?:GRU|KOM|SUP)$', 'SUB:\1:ADJ']
    lemma: ['e[mnrs]$', 'e']
  - tags: ['^VER:INF$', 'SUB:NOM:SIN:NEU:INF']
    lemma: ['$', '']

analogies:
  - ['isch(e[mnrs]?)?$', typ]
  - ['lich(e[mnrs]?)?$', freund]
  - ['ig(e[mnrs]?)?$', sonn]
  - ['los(e[mnrs]?)?$', sinn]
  - ['ier(en|t|te[mnrs]?|end(e[mnrs]?)?)$', interess]
  - ['ung(en)?$', rechn]
  - ['ion(en)?$', nat]
  - ['heit(en)?$', frei]
  - ['keit(en)?$', möglich]
  - ['ität(en)?$', qual]
  - ['ist(en|in)?$', tour]
  - ['innen$', lehrer]
  - ['erin$', lehr]

compounds:
  heads: '^(SUB|ADJ|PA1|PA2)'
  heads_after_hyphen: '^(SUB|EIG|ADJ|PA1|PA2)'
  links: [[s, ''], ['', e], ['', en], [n, '']]

prefixes:
  heads: '^(VER(?!:IMP|:AUX|:MOD)|PA1|PA2)'
  infixes:
    zu: ['^VER:INF$', 'VER:EIZ']
  particles: [
    ab, an, aneinander, auf, aufeinander, aufrecht, aus, auseinander, bei, beisammen, beiseite, bekannt, bereit,
    bevor, bloß, da, dabei, dafür, dagegen, daher, dahin, daneben, dar, daran, darauf, davon, dazu, dazwischen,
    dran, drauf, drin, durch, durcheinander, ein, einher, empor, entgegen, entlang, fehl, fern, fertig, fest,
    fort, frei, gegen, gegenüber, gleich, gut, heim, her, herab, heran, herauf, heraus, herbei, herein, herüber,
    herum, herunter, hervor, hin, hinab, hinauf, hinaus, hindurch, hinein, hinter, hinterher, hinüber, hinunter,
    hinweg, hinzu, hoch, ineinander, kaputt, kennen, klar, klein, leer, los, mit, nach, nahe, neu, nieder, offen,
    ran, rauf, raus, rein, rüber, rück, rum, runter, schief, schwer, sicher, statt, stehen, still, teil, tot, über,
    überein, übrig, um, umher, unter, voll, vor, voran, voraus, vorbei, vorüber, vorwärts, vorweg, weg, weiter,
    wider, wieder, wohl, zu, zufrieden, zurecht, zurück, zusammen, zuvor, zwischen,
  ]
