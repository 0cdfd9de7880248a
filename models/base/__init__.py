"""What all the other code builds on: errors, settings, files, arrays and devices."""
