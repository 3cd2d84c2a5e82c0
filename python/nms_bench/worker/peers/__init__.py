"""Other libraries, one file each. harness/contestants/peers.cpp lists them.

A file imports its library at the top, and has one function, `load(device, rule) -> Library`. That
function raises Unavailable for a rule that the library lacks, and finishes any compiling.
"""
