"""A file for each score, in the folder of its task. The file's name is the score's."""
