from pathlib import Path

import pandas as pd
import tensorflow as tf
from nltk.tag.perceptron import PerceptronTagger

from a2text.text.analysis import TextAnalysis
from a2text.text.options import AS_WRITTEN
from a2text.text.tagger import TAG_COUNT, published_weights, shared_tagger


def test_tags_match_nltk_on_the_same_weights():
    reference = PerceptronTagger(load=False)
    reference.model.weights, reference.tagdict, reference.model.classes = published_weights()
    texts = pd.read_csv(Path(__file__).parents[3] / "data/sample.csv")["text"].tolist()
    analysis = TextAnalysis(
        tf.constant(["", "one", "In 1999 Émile paid 12 😒", *texts]), AS_WRITTEN
    )
    names = shared_tagger().names
    assert len(names) == TAG_COUNT
    for tokens, tags in zip(analysis.tokens.to_list(), analysis.tags.to_list(), strict=True):
        expected = reference.tag([token.decode() for token in tokens])
        assert [names[tag] for tag in tags] == [tag for _, tag in expected]
