"""What marking found, as frozen data and versioned JSON. All output derives from it."""
