# The shipped Estonian model. Its card gives the command.
lang: et
analyser: vabamorf
lemmatizer: et
schedule:
  epochs: 16
