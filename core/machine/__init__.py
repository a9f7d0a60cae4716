"""The only code that reads or changes the computer that it runs on."""
