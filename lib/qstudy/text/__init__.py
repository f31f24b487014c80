"""From texts to vectors, with a frozen Hugging Face encoder."""
