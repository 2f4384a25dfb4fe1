"""Files that cross to and from other systems: LMS downloads, rosters and gradebooks.

`downloads` finds whose files are whose. `tables` reads any CSV file or workbook, `roster` finds the
people in one, and `matching` joins them to submissions. On the way back, `gradebook` fills in the
marks, `feedback` returns the pages, and `upload` fits the file to what an importer takes.
"""
