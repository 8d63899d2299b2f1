"""The sections of the scoreboard. The `section()` of each module returns its Markdown."""
