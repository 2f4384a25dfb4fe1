"""Jupyter notebooks: their cells, what their magics mean, and what Jupyter gives their code."""
