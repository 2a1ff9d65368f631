"""Declarations of parameters, effects and kinds; rigs and scenarios."""
