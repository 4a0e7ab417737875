"""From lines of tokens to one list of tokens. HLSL shares all of this but `preprocessor`."""
