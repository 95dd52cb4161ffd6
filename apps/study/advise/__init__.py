"""mg-study advise: which offer, and how many of its nodes. docs/comparing/advice.md gives the model."""
