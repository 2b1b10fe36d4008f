"""The interface in other languages. Templates and messages are written in plain English, without marks."""
