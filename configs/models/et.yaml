# The shipped Estonian model. Its card gives the command.
lang: et
analyser: vabamorf
lemmatizer: et
stored_analyses: 250000
schedule:
  epochs: 16
