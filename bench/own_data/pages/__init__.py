"""``--report``: one offline page about a model, a scored file or an audit, for readers who ran no command."""
