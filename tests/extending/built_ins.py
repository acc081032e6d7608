from graphde._registry import method_entries

METHODS = [entry.name for entry in method_entries() if entry.built_in and entry.role != "oracle"]
