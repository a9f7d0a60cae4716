"""The command line. With its JSON, it is the public interface."""
