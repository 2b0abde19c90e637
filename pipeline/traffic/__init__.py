"""From tracks to crossings of lines, speeds and counts."""
