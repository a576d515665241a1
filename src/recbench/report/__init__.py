"""The analysis, shown: terminal, HTML, figures and LaTeX. No torch."""
