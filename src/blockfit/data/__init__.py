"""Reading, coding and writing data. The guide describes the formats."""

from blockfit.data.formats.pajek_models import read_model
from blockfit.data.partitions import read_partition
from blockfit.data.reading import as_network, read, read_relations, read_votes
from blockfit.data.results import data_of, partition_table, permuted, write_partition
from blockfit.data.sidecar import describe
from blockfit.data.table_writers import write_table
from blockfit.data.votes.download import download_un_votes
from blockfit.data.writers import write

__all__ = [
    "as_network",
    "data_of",
    "describe",
    "download_un_votes",
    "partition_table",
    "permuted",
    "read",
    "read_model",
    "read_partition",
    "read_relations",
    "read_votes",
    "write",
    "write_partition",
    "write_table",
]
