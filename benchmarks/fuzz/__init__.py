"""Bad input, sent to the API and the console (`api`), and given to our parsers (`parsers`, `patterns`)."""
