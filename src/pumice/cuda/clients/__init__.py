"""What each Python client needs in order to hand over PTX."""
