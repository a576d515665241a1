"""The measures and the tests."""
