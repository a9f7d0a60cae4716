"""The version catalog, icons, shell scripts and example scans."""
