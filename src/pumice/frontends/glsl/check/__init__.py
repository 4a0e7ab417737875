"""The walk over the syntax tree, which checks each construct and builds its IR."""
