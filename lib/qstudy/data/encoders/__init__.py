"""From texts and images to vectors, with a frozen model from Hugging Face."""
