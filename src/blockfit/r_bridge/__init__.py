"""The Python half of the R package in r/. It is no public interface: the two change together.

reticulate's own conversion drops dimnames, reads NA as the text "NA" or as true, and garbles
pandas' text columns. So only plain vectors cross, and the tables are put together on each side.
"""
