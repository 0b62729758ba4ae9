"""`pas2 batch`: a file of questions in, a resumable file of results out."""
