"""The thread's n-grams, and what the text repeats of it, under logistic regression."""

from a2text.members.tfidf import NgramRegression


class ParentTfidf(NgramRegression):
    """Apart from the text's own n-grams, so that the stack can drop a parent that says nothing."""

    code_revision = 1

    @property
    def families(self) -> tuple[tuple[str, float], ...]:
        return (("parent.word_ngrams", 0.5), ("thread_ngrams", 1.0), ("echo_ngrams", 0.7))
