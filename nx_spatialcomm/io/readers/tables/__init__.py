"""Tables in text, spreadsheets and NumPy's files: their layout, their cells and their meaning."""
