def said(source):
    """Its notes, as the terminal shows them."""
    return [str(note) for note in source.notes]
