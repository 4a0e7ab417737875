"""Operations built from simpler ones, written once against the builder for every language and device."""
