"""The article job: a publisher's post in; a summary, questions and their embeddings out."""
