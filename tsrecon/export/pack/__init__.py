"""Write and sign an evidence pack. `tsrecon.evidence` checks one."""
