"""Compiles the hot loops of a function that otherwise runs plainly.

Compiled code takes over at the start of a turn, and either does all the turns that it is given or
changes nothing. In that case the loop goes on as it was written, in its own frame, so whatever it
raises, and all that it leaves behind, is Python's doing.
"""
