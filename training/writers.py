"""Whose mail is used for what."""

# Short replies, nearly all of which need a person.
TRAPS = ("mu", "mv")
# Their mix is not that of real post.
TRAINING = (
    *("urgent", "mi", "mj", "mk", "ml", "mm", "mn", "mo", "mp"),  # More that only looks bookable.
    *("mq", "mr", "ms", "mt", "pa"),  # Short, plain replies.
    *TRAPS,
    "mw",  # Noise, and replies that look like it.
)
# In the usual mix. Each is scored by models that were fitted without it, to choose features and threshold.
TUNING = (
    *("english", "german-lenders", "german-others", "many-amounts", "system-letters", "untidy"),
    *("la", "ma", "mb", "mc", "md", "me", "mf", "mg", "mh"),
)
# Half of it is urgent, and half only looks it. It teaches nothing but legal steps.
STEPS = ("ua", "ud", "ue", "uf")
# Scored for the report alone. Nothing is fitted to them, and nobody reads their misses.
TEST = ("ta", "tb", "tc", "td")
URGENT_TEST = ("ub", "uc")  # Likewise, for legal steps.
REPLAYED = ("ka", "kb", "kc", "kd", "ke")  # Likewise, with a model's recorded answers.
