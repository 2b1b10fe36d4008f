"""From files to a project's data, and from text and triples to labels."""
