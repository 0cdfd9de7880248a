"""An analyser made of a full-form lexicon and a language's rules for the words that it lacks."""

from morphray.pipeline.analysers.lexicon.analyser import LexiconAnalyser
from morphray.pipeline.analysers.lexicon.rules import LexiconRules, load_rules
from morphray.pipeline.analysers.lexicon.table import build_lexicon

__all__ = ["LexiconAnalyser", "LexiconRules", "build_lexicon", "load_rules"]
