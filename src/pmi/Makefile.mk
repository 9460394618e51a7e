# What mpirun shares with the ranks.
noinst_LTLIBRARIES += libwire.la
libwire_la_SOURCES = \
	src/pmi/protocol/attach.h \
	src/pmi/protocol/daemon_socket.c src/pmi/protocol/daemon_socket.h \
	src/pmi/protocol/death_log.c src/pmi/protocol/death_log.h \
	src/pmi/protocol/home.h \
	src/pmi/protocol/mapping.c src/pmi/protocol/mapping.h \
	src/pmi/protocol/names.c src/pmi/protocol/names.h \
	src/pmi/protocol/pmix_versions.h \
	src/pmi/protocol/requests.h \
	src/pmi/protocol/singleton.h \
	src/pmi/protocol/stacks.c src/pmi/protocol/stacks.h \
	src/pmi/protocol/stream.c src/pmi/protocol/stream.h \
	src/pmi/protocol/time_limit.c src/pmi/protocol/time_limit.h \
	src/pmi/protocol/wire.c src/pmi/protocol/wire.h

libverbena_la_LIBADD += libwire.la -ldl
libverbena_la_SOURCES += \
	src/pmi/abort.c \
	src/pmi/address_file.c src/pmi/address_file.h \
	src/pmi/address_list.c src/pmi/address_list.h \
	src/pmi/attach.c src/pmi/attach.h \
	src/pmi/buffering.c \
	src/pmi/crash.c \
	src/pmi/daemon_client.c \
	src/pmi/deaths.c src/pmi/deaths.h \
	src/pmi/diagnostics.c src/pmi/diagnostics.h \
	src/pmi/dynamic.c \
	src/pmi/client.h \
	src/pmi/failure_stack.c src/pmi/failure_stack.h \
	src/pmi/inherited_socket.c src/pmi/inherited_socket.h \
	src/pmi/kvs/kvs.c src/pmi/kvs/kvs.h \
	src/pmi/kvs/pmi1.c \
	src/pmi/kvs/pmi2.c \
	src/pmi/modex.c src/pmi/modex.h \
	src/pmi/mpirun.c \
	src/pmi/node_report.c src/pmi/node_report.h \
	src/pmi/own_mpirun.c src/pmi/own_mpirun.h \
	src/pmi/pmi.c src/pmi/pmi.h \
	src/pmi/pmix.c src/pmi/pmix_client.h \
	src/pmi/pmix_leaks.c src/pmi/pmix_leaks.h \
	src/pmi/pmix_modex.c \
	src/pmi/report.c \
	src/pmi/singleton.c \
	src/pmi/singleton_requests.c

unit_sources += tests/unit/pmi/address_file.c tests/unit/pmi/address_list.c
