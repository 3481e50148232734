"""Programs that talk to an engine. They import only `accentor_protos`."""
