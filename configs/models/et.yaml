# The shipped Estonian model. Its card gives the command.
lang: et
analyser: vabamorf
lemmatizer: et
stored_analyses: 250000
schedule:
  epochs: 16
teacher:
  tagger:
    pretrained: {name: FacebookAI/xlm-roberta-base, model_type: xlm-roberta, n_layers: 8, n_frozen_layers: 2}
    hidden_width: 192
    output_width: 256
    dropout: 0.2
  schedule:
    epochs: 2
    batch_words: 500
    learning_rate: 0.002
    noise: {lower_case: 0.02, upper_case: 0.003, typos: 0.01, no_final_stop: 0.01}
  n_words: 1500000
  # The reference corpus has few digits and no addresses.
  rewrites:
    - match: kaks|kahe|kolm|kolme|neli|nelja|viis|viie|kuus|kuue|seitse|seitsme|kaheksa|üheksa|kümme|kümne|sada|saja|tuhat|mitu
      to: ["+", "+", "+#", "+#", "+#0", "+00", "+,#", "+#,#", "+000"]
      share: 0.4
    - match: (?i)(eelmise|järgmise|mullu|käesoleva|tuleva|tänavuse)(l|st|ks)?
      to: ["19##.", "200#.", "201#.", "+.", "1#."]
      share: 0.25
    - match: (esime|tei|viima)(ne|se|st|ses|sel|sest|seks)|kolma(s|nda|ndal|ndas)
      to: ["+.", "+.", "+#."]
      share: 0.05
    - match: (jaanuari|veebruari|märtsi|aprilli|mai|juuni|juuli|augusti|septembri|oktoobri|novembri|detsembri)(l|ks|ni)
      to: ["+. &", "1#. &", "2#. &"]
      share: 0.7
    - match: '[.!?]'
      to:
        - "& http://www.*.ee/*/*"
        - "& https://*.com/*?id=+###"
        - ": www.*.ee"
        - ": *@*.ee"
        - "( +#.0+.20## ) &"
        - "( 19## ) &"
        - "& :)"
        - ":D"
      share: 0.03
  student_epochs: 5
  gold_repeat: 2
