"""Writers of the finished IR. They transform nothing."""
