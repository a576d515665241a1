"""From tables and charts to LaTeX, pictures and the terminal."""
