"""From text to tokens, and from preprocessed tokens to a syntax tree. Nothing here knows what a name means."""
