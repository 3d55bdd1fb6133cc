target_sources(tenure_tool PRIVATE command.c pasted.c show.c)
