"""The claims, their spreadsheet, their edits and their storage."""
