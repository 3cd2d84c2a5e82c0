"""Calls and times Python implementations of NMS on the harness's request.

The nms-bench program holds a copy of this folder, and runs it in whichever interpreter has the
libraries. So it needs only NumPy and Python 3.10, and imports nothing else of nms_bench.
"""
