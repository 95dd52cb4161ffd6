multigrain_app_library(monitor SOURCES child.cpp meeting.cpp monitor.cpp options.cpp record.cpp LINK mg_common)
multigrain_driver(monitor)
