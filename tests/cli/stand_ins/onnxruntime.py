"""Makes ONNX Runtime look absent, even where it is installed."""

raise ModuleNotFoundError(name="onnxruntime")
