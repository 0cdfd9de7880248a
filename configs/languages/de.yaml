name: German
common_words: [
  aber, auch, auf, aus, bei, beim, bereits, bis, dann, das, dass, dem, des, diese, dieser, dieses, durch, ein, eine,
  einem, einen, einer, eines, etwa, für, gegen, gibt, habe, haben, hatte, ich, ihr, ihre, im, immer, ist, jedoch,
  jetzt, kann, keine, können, mehr, mich, mir, mit, muss, nach, nicht, noch, nur, oder, ohne, schon, sehr, sein,
  seine, seiner, seit, sich, sie, sind, sowie, um, und, uns, unter, viel, vom, von, vor, wenn, wieder, wir, wird,
  wurde, wurden, zu, zum, zur, zwei, zwischen, über,
]
segmenter:
  tokens:
    - '[!?]'
    - "(?<=\\p{L})['’´`]s(?!\\p{L})"  # geht 's
    - "(?<!\\w)['’](?:s|n|ne|nen|nem|ner|\\d\\d)(?![\\w'’])"
    - '\d[\d.]{0,12}[,.](?:--?|–)(?!\w)'  # 20,-
  infixes:
    - "['’`´](?!s(?!\\p{L}))"
    - '(?<=\p{L})(?:[:·]|/-?)(?=[iI]nnen|(?:in|e|n|r|s|m|en|er)(?!\p{L}))'  # Lehrer:innen, jede/r
    - '\*(?=In)'
  contractions:
    am: [an, dem]
    ans: [an, das]
    aufs: [auf, das]
    beim: [bei, dem]
    durchs: [durch, das]
    fürs: [für, das]
    hinterm: [hinter, dem]
    hinters: [hinter, das]
    im: [in, dem]
    ins: [in, das]
    überm: [über, dem]
    übers: [über, das]
    ums: [um, das]
    unterm: [unter, dem]
    unters: [unter, das]
    vom: [von, dem]
    vorm: [vor, dem]
    vors: [vor, das]
    zum: [zu, dem]
    zur: [zu, der]
  openers: >-
    ab aber alle allerdings als also am an anschließend auch auf aufgrund aus außerdem bei beide beim bereits
    bis da dabei dadurch dafür daher damals damit danach daneben dann darauf daraufhin darin darüber das davon
    dazu dem den denn dennoch der deren deshalb dessen die dies diese diesem diesen dieser dieses doch dort du
    durch ebenfalls ebenso ein eine einem einen einer einige er erst es etwa für gegen heute hier ich ihm ihn
    ihr ihre im in insgesamt inzwischen ist jedoch jetzt laut leider man mein meine mit nach nachdem neben
    nicht noch nun nur ob obwohl oder schließlich schon sein seine seit seitdem sie so somit später trotz
    trotzdem um und unser unsere unter viele vom von vor warum was weil weitere wenn wer wie wir wo während zu
    zudem zum zunächst zur zuvor zwar zwischen über
  abbreviations: >-
    Abb Abk Abs Abt Adr afrikan ahd allg altgriech amerik amerikan Anh Anl Anm Apr arab Aufl Aug Ausg Az Bd
    Bde bearb Bed begr Beisp Bem bes betr Bez bez Bhf biol Bros Bsp bulg chem chin Chr Cie Co Corp Dept Dez Di
    Dipl Dir Diss Do Doz dt dän ebd ehem eidg eigtl einschl engl entspr erg europ ev evang exkl Fa Fam Feb
    Febr Fig finn Fr franz frz geb Gebr gegr gem Ges ges gest got gr griech Hbf hebr Hg hist Hrsg hrsg idg Ing
    Inh int ital Jan jap Jg Jh Jhd Jhdt Jr jun jüd Kap kath Kfm kgl Kl kl korr Kr Krs lat lfd math max
    med mhd Mi Mill min mind Sek Std Stk Mio Mitgl mtl Mrd Nachf nat neg nhd niederl norw Nov näml od Okt op orig pers Pfd
    phil Pkt Pl Plur pol poln port Pos priv Prov Red ref reg rer Reg russ röm Sa schwed schweiz sen Sep Sept
    Sg slaw span spez ssp staatl stellv Str subsp Tab techn Tel theol tschech Tsd türk ugs ung Univ urspr Verf
    verh Verw Vol Vors wiss wörtl Ziff zit zus zzt österr
  abbreviation_endings: >-
    str
  leading_abbreviations: >-
    abzgl bspw bzgl bzw ca d d.h n u v z Dr evtl Frl ggf ggfs hl Hr Hrn i.d.R inkl insb insbes lt Mag Mr Mrs Ms Nr Prof
    rd resp sog St u.a u.U v.a vgl vllt vs z.B z.T zB zw zzgl
  closing_abbreviations: >-
    al etc ff Inc Ltd MwSt o.Ä o.ä u.Ä u.ä u.v.m usf usw uvm
  number_abbreviations: >-
    Art No Mo So
  before_ordinals: >-
    ab als am ans beim bis das dem den der deren des dessen die ein eine einem einen einer eines ihr ihre
    ihrem ihren ihrer ihres im ins jede jedem jeden jeder jedes mein meine meinem meinen meiner oder per sein
    seine seinem seinen seiner seines seit sowie und unser unsere unserem unseren unserer vom zum zur
  after_ordinals: >-
    Advent Apr April Armee Aufl Auflage Aug August Bundesliga Dez Dezember Division Etage FC Feb Febr Februar
    Geburtstag Jahrestag Jahrgang Jahrhundert Jahrhunderts Jahrtausend Jahrtausends Jan Januar Jh Jhd Jhdt
    Juli Juni Jänner Klasse Lebensjahr Liga Mai Mal Minute März Nov November OG Okt Oktober Platz Preis
    Quartal Rang Runde Semester Sep Sept September Spieltag Stock Tag Weltkrieg Weltkrieges Weltkriegs
