"""Ways to part rows, each in a file. The data set decides which one applies."""
