"""The parent's n-grams, and what the text repeats of its thread, under logistic regression."""

from a2text.members.tfidf import NgramRegression


class ParentTfidf(NgramRegression):
    """Apart from the text's own n-grams, so that the stack can drop a parent that says nothing."""

    @property
    def families(self) -> tuple[tuple[str, float], ...]:
        return (("parent.word_ngrams", 1.0), ("echo_ngrams", 0.7))
