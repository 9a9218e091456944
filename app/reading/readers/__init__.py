"""Each reader gives a proposal. None of them decides."""
