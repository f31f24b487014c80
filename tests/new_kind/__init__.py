"""A kind of study that counts gates. A test copies this folder to lib/qstudy/studies/gates/."""
