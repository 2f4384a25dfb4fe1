"""From a scheme's file to a `Plan`. Whatever is wrong with a scheme shows here, before marking."""
