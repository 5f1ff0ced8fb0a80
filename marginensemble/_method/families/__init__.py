"""Families of members that err in different ways, and the model that mixes them.

A file for each family fits its members, and scores the training rows by members that
were not fitted on them. ``mixing`` weights the families by those scores.
"""
