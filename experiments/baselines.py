"""The classical models that several studies compare with."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union

WORDS_AND_MARKS = r"\w+|[^\w\s]"


def word_tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(
        token_pattern=WORDS_AND_MARKS, ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )


def ngram_tfidf() -> FeatureUnion:
    """Word 1-2-grams with punctuation, and character 2-5-grams."""
    characters = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    return make_union(word_tfidf(), characters)


def bag_of_words() -> Pipeline:
    return make_pipeline(word_tfidf(), LogisticRegression(solver="liblinear"))
