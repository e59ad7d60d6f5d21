"""How numbers and dates are written. Both Python's ``re`` and the graph's RE2 take these."""

MISSING = "(|na|n/a|#n/a|nan|null|<na>)"

_CURRENCY = "[$€£¥₹₩₽]"
# In order, these leave a sign, digits with their points and commas, and an exponent.
REWRITES = (
    ("[\u00a0\u2009\u202f]", " "),
    ("^\u2212", "-"),
    (f"^([-+]?){_CURRENCY} ?", r"\1"),
    (f" ?(%|{_CURRENCY})$", ""),
    (r"^\+", ""),
    # Twice, because matches cannot overlap.
    *[("([0-9])[ '\u2019]([0-9]{3})", r"\1\2")] * 2,
    ("([0-9]) ?[kK]$", r"\1e3"),
    # In lower case, these two may be metres, minutes or bytes.
    ("([0-9]) ?M$", r"\1e6"),
    ("([0-9]) ?B$", r"\1e9"),
    ("(?i)^(true|yes)$", "1"),
    ("(?i)^(false|no)$", "0"),
)
EXPONENT = "([eE][-+]?[0-9]{1,3})?"
# Its one mark, such as that of 7,867, may be either a decimal mark or a thousands separator.
AMBIGUOUS = r"-?[1-9][0-9]{0,2}[.,][0-9]{3}"
ISO_DATE = (
    r"([0-9]{4})-(0[1-9]|1[0-2])(?:-(0[1-9]|[12][0-9]|3[01])"
    r"(?:[Tt ]([0-9]{2}):([0-9]{2})(?::([0-9]{2}(?:\.[0-9]{1,9})?))?"
    r" ?(?:[Zz]|UTC|([-+])([0-9]{2}):?([0-9]{2})?)?)?)?"
)
