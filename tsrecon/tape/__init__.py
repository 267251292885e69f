"""The one table of ticks that every check reads.

A tick's *reference* is its `arrival_index`: its place among the accepted rows of all inputs, in the order given. Its
*lane* stands for its input, vendor, symbol, venue and kind of message together, so any grouping by those is one
look-up.
"""

from tsrecon.tape.model import Block, Input, Lanes, LostKey, Tape

__all__ = ["Block", "Input", "Lanes", "LostKey", "Tape"]
