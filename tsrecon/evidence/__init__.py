"""Check an evidence pack, which `tsrecon.export.pack` writes."""
