"""The block types in words."""

from typing import NamedTuple


class BlockType(NamedTuple):
    name: str
    meaning: str


TYPES = {
    "P": BlockType("positive", "The block should hold no negative tie."),
    "N": BlockType("negative", "The block should hold no positive tie."),
    "nul": BlockType("null", "The block should hold no tie."),
    "com": BlockType("complete", "Every cell of the block should be a tie."),
    "reg": BlockType("regular", "Every row and every column of the block should have a tie."),
    "rre": BlockType("row-regular", "Every row of the block should have a tie."),
    "cre": BlockType("column-regular", "Every column of the block should have a tie."),
    "rdo": BlockType("row-dominant", "Some row of the block should be tied to all its columns."),
    "cdo": BlockType("column-dominant", "Some column of the block should be tied to all its rows."),
    "rfn": BlockType("row-functional", "Every row of the block should have exactly one tie."),
    "cfn": BlockType("column-functional", "Every column of the block should have exactly one tie."),
    "den": BlockType("dense", "The block should reach a stated density."),
    "dnc": BlockType("unrestricted", "The model asks nothing of the block."),
}
