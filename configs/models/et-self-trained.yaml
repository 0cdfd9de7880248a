# Distillation with no pretrained encoder: the teacher is a larger tagger of the default kind.
lang: et
analyser: vabamorf
lemmatizer: {marks: "_=+"}
teacher:
  tagger: {hidden_width: 160, n_layers: 2, output_width: 192}
  schedule: {epochs: 12}
  n_words: 1500000
  student_epochs: 4
  gold_repeat: 2
