"""From files, frames and records to one table of ticks, plus the rows that were rejected."""
