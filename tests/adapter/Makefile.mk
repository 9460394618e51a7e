if HAVE_VERBS
check_LTLIBRARIES += tests/adapter/libadapter_model.la
tests_adapter_libadapter_model_la_SOURCES = \
	tests/adapter/address.c \
	tests/adapter/breaks.c \
	tests/adapter/completion.c \
	tests/adapter/costs.c \
	tests/adapter/counts.c \
	tests/adapter/delayed_writes.c \
	tests/adapter/device.c \
	tests/adapter/domains.c \
	tests/adapter/events.c \
	tests/adapter/extended_cq.c \
	tests/adapter/fabric.c tests/adapter/fabric.h \
	tests/adapter/faults.c \
	tests/adapter/fork.c \
	tests/adapter/gpu.c \
	tests/adapter/lost_acks.c \
	tests/adapter/memory.c \
	tests/adapter/model.h \
	tests/adapter/node.c \
	tests/adapter/profiles.c \
	tests/adapter/progress.c \
	tests/adapter/queue_pair.c \
	tests/adapter/queue_sizes.c \
	tests/adapter/rc.c \
	tests/adapter/receive.c \
	tests/adapter/remap.c \
	tests/adapter/roce.c \
	tests/adapter/send.c \
	tests/adapter/stale.c \
	tests/adapter/states.c \
	tests/adapter/traits.c tests/adapter/traits.h \
	tests/adapter/ud.c
# Without -rpath, libtool makes an archive of a library that is not installed.
tests_adapter_libadapter_model_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)
tests_adapter_libadapter_model_la_LIBADD = -ldl
endif
