"""Files that cross to and from other systems: LMS downloads, rosters and gradebooks."""
