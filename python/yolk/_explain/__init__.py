"""Shows what was found for a traced function: as a report, as Toy and as NumPy."""
